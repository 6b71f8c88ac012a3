package eauth

import (
	"crypto/md5"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/crypto/bcrypt"

	"github.com/saltsim/saltsim/implementation/internal/base/digest"
	"github.com/saltsim/saltsim/implementation/internal/base/utf8text"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/value"
)

// passwordFile is the settings of the file back end. Fields count from 1.
type passwordFile struct {
	Path          string `salt:"^filename"`
	Type          string `salt:"^filetype"`
	HashType      string `salt:"^hashtype"`
	Separator     string `salt:"^field_separator"`
	UsernameField int    `salt:"^username_field"`
	PasswordField int    `salt:"^password_field"`
	Realm         string `salt:"^realm"`
}

func checkPasswordFile(settings *value.Map, user, password string) (bool, error) {
	file := passwordFile{Type: "text", HashType: "plaintext", Separator: ":", UsernameField: 1, PasswordField: 2}
	if err := config.Decode(settings, &file); err != nil {
		return false, err
	}
	if file.Path == "" || file.UsernameField < 1 || file.PasswordField < 1 {
		return false, errors.New("it needs ^filename, and field numbers from 1")
	}
	if file.Type == "htdigest" {
		file.PasswordField = 3
	}
	data, err := os.ReadFile(file.Path)
	if err != nil {
		return false, err
	}
	text, err := utf8text.Decode(data)
	if err != nil {
		return false, fmt.Errorf("%s: %w", file.Path, err)
	}
	for line := range strings.Lines(text) {
		fields := strings.Split(strings.TrimSpace(line), file.Separator)
		if len(fields) < max(file.UsernameField, file.PasswordField) || fields[file.UsernameField-1] != user {
			continue
		}
		if file.Type != "htdigest" || fields[1] == file.Realm {
			return file.verify(user, password, fields[file.PasswordField-1])
		}
	}
	return false, nil
}

func (f passwordFile) verify(user, password, stored string) (ok bool, err error) {
	switch {
	case stored == "":
		return false, nil
	case f.Type == "htpasswd":
		return verifyHtpasswd(password, stored)
	case f.Type == "htdigest":
		password, err = digest.Hex("md5", []byte(user+":"+f.Realm+":"+password))
	case f.Type != "text":
		err = fmt.Errorf("^filetype %q is not available", f.Type)
	case f.HashType != "plaintext":
		password, err = digest.Hex(f.HashType, []byte(password))
	}
	return err == nil && SameSecret(password, stored), err
}

func verifyHtpasswd(password, stored string) (bool, error) {
	if strings.HasPrefix(stored, "$2") {
		return bcrypt.CompareHashAndPassword([]byte(stored), []byte(password)) == nil, nil
	}
	if encoded, ok := strings.CutPrefix(stored, "{SHA}"); ok {
		sum := sha1.Sum([]byte(password))
		return SameSecret(base64.StdEncoding.EncodeToString(sum[:]), encoded), nil
	}
	if rest, ok := strings.CutPrefix(stored, "$apr1$"); ok {
		salt, encoded, _ := strings.Cut(rest, "$")
		return len(password) <= 1024 && SameSecret(apacheMD5(password, salt), encoded), nil
	}
	return false, errors.New("only bcrypt, apr1 and SHA entries are available in htpasswd files")
}

// apacheMD5 is the MD5-crypt scheme that htpasswd uses by default.
func apacheMD5(password, salt string) string {
	alternate := md5.Sum([]byte(password + salt + password))
	input := []byte(password + "$apr1$" + salt)
	for i := range len(password) {
		input = append(input, alternate[i%md5.Size])
	}
	for bits := len(password); bits > 0; bits >>= 1 {
		if bits&1 == 1 {
			input = append(input, 0)
		} else {
			input = append(input, password[0])
		}
	}
	sum := md5.Sum(input)
	for round := range 1000 {
		first, middle, last := string(sum[:]), "", password
		if round%2 == 1 {
			first, last = last, first
		}
		if round%3 != 0 {
			middle = salt
		}
		if round%7 != 0 {
			middle += password
		}
		sum = md5.Sum([]byte(first + middle + last))
	}
	const alphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	var encoded []byte
	for _, group := range [][]int{{0, 6, 12}, {1, 7, 13}, {2, 8, 14}, {3, 9, 15}, {4, 10, 5}, {11}} {
		bits := 0
		for _, index := range group {
			bits = bits<<8 | int(sum[index])
		}
		for range len(group) + 1 {
			encoded, bits = append(encoded, alphabet[bits&63]), bits>>6
		}
	}
	return string(encoded)
}
