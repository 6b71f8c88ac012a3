package saltapi

import (
	"encoding/json"
	"strings"
)

// Account is a salt-api and a user there.
type Account struct {
	URL                     string
	User, Password, Backend string
	// Authorities, in PEM, take the place of the system's. Insecure checks no certificate.
	Authorities []byte
	Insecure    bool
}

// Login is the request that makes a session.
func (a Account) Login() Request {
	body, _ := json.Marshal(struct { // Text always has a JSON form.
		Username string `json:"username"`
		Password string `json:"password"`
		Backend  string `json:"eauth"`
	}{a.User, a.Password, a.Backend})
	return Request{URL: a.address("/login"), Body: body}
}

func (a Account) address(path string) string { return strings.TrimSuffix(a.URL, "/") + path }

// TokenIn reads the reply to a login. It is "" if that has no token.
func TokenIn(reply []byte) string {
	var session struct{ Token string }
	if json.Unmarshal(ResultIn(reply), &session) != nil {
		return ""
	}
	return session.Token
}
