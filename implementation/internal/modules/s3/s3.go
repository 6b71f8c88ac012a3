// Package s3 downloads objects from Amazon S3, or a service like it.
package s3

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{function.New("s3.get", "Return an object of a bucket, or save it as local_file.", get)}
}

// getArgs that are left out come from the options s3.keyid and so on.
type getArgs struct {
	Bucket    string `arg:"bucket,required"`
	Path      string `arg:"path,required"`
	ReturnBin bool   `arg:"return_bin"`
	LocalFile string `arg:"local_file"`
	Key       any    `arg:"key"`
	KeyID     any    `arg:"keyid"`
	Service   any    `arg:"service_url"`
	VerifySSL any    `arg:"verify_ssl"`
	Location  any    `arg:"location"`
	PathStyle any    `arg:"path_style"`
	HTTPS     any    `arg:"https_enable"`
}

func (a *getArgs) complete(ctx context.Context, env *execution.Env) {
	fill := func(field *any, name string, fallback any) {
		if *field == nil {
			*field, _ = env.Call(ctx, "config.get", function.Positional("s3."+name, nil))
		}
		if *field == nil {
			*field = fallback
		}
	}
	fill(&a.Key, "key", nil)
	fill(&a.KeyID, "keyid", nil)
	fill(&a.Service, "service_url", "s3.amazonaws.com")
	fill(&a.VerifySSL, "verify_ssl", true)
	fill(&a.Location, "location", "us-east-1")
	fill(&a.PathStyle, "path_style", false)
	fill(&a.HTTPS, "https_enable", true)
}

// sign returns the headers of AWS Signature Version 4 for a GET without a query.
func (a getArgs) sign(host, escapedPath string, now time.Time) *value.Map {
	hexSum := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	const signed = "host;x-amz-content-sha256;x-amz-date"
	stamp := now.UTC().Format("20060102T150405Z")
	scope := []string{stamp[:8], pyval.Str(a.Location), "s3", "aws4_request"}
	canonical := fmt.Sprintf("GET\n%s\n\nhost:%s\nx-amz-content-sha256:%s\nx-amz-date:%s\n\n%s\n%[3]s", escapedPath, host, hexSum(""), stamp, signed)
	key := []byte("AWS4" + pyval.Str(a.Key))
	for _, part := range append(scope, "AWS4-HMAC-SHA256\n"+stamp+"\n"+strings.Join(scope, "/")+"\n"+hexSum(canonical)) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return value.NewMap("x-amz-date", stamp, "x-amz-content-sha256", hexSum(""), "Authorization",
		fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%x", pyval.Str(a.KeyID), strings.Join(scope, "/"), signed, key))
}

func get(ctx context.Context, env *execution.Env, a getArgs) (any, error) {
	if a.complete(ctx, env); a.Key == nil || a.KeyID == nil {
		return nil, errors.New("s3.get needs s3.keyid and s3.key; the credentials of an instance's role are not available in saltgo")
	}
	if a.LocalFile == "" && !a.ReturnBin {
		return nil, function.BadArguments("s3.get needs local_file or return_bin; listings are not available in saltgo")
	}
	host, object := a.Bucket+"."+pyval.Str(a.Service), "/"+a.Path
	if pyval.Truthy(a.PathStyle) {
		host, object = pyval.Str(a.Service), "/"+a.Bucket+object
	}
	object = strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(object))
	scheme := map[bool]string{true: "https://", false: "http://"}[pyval.Truthy(a.HTTPS)]
	got, err := env.Call(ctx, "http.query", function.Positional(scheme+host+object).With("header_dict", a.sign(host, object, time.Now())).
		With("verify_ssl", a.VerifySSL).With("decode_body", false).With("text_out", a.LocalFile))
	switch answer, _ := got.(*value.Map); {
	case err != nil:
		return nil, err
	case answer.Has("error"):
		body, _ := answer.At("body").([]byte)
		return nil, fmt.Errorf("Failed s3 operation. %s %s", answer.At("error"), body)
	case a.LocalFile != "":
		return "Saved to local file: " + a.LocalFile, nil
	default:
		return answer.At("body"), nil
	}
}
