// Package sigv4 signs again a request that a client has signed with AWS Signature Version 4.
//
// The client's signature says what to sign: the key's ID, the day, the region, the service and the headers.
//
//	signature, ok := sigv4.Parse(r)
//	// ... change r's Host, URL, headers or body, and signature's KeyID or Headers ...
//	signature.Sign(secretKey, r, sigv4.Payload(r, body))
//
// AWS's own signer chooses the headers itself, so it cannot tell which key made another client's signature.
package sigv4

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"pentect/internal/urlpart"
)

const (
	algorithm = "AWS4-HMAC-SHA256"
	// Asymmetric starts the Authorization header of SigV4a, which this package does not read.
	Asymmetric = "AWS4-ECDSA-"
	// PayloadHeader has the body's hash, or says that it is not signed. Clients of S3 set it.
	PayloadHeader = "X-Amz-Content-Sha256"
)

// Signature is a request's Authorization header.
type Signature struct {
	KeyID, Day, Region, Service string
	// Headers are the signed ones, in lower case.
	Headers []string
	value   string
}

// Parse reads r's signature, if it has one.
func Parse(r *http.Request) (s Signature, ok bool) {
	fields, ok := strings.CutPrefix(r.Header.Get("Authorization"), algorithm+" ")
	if !ok {
		return s, false
	}
	var scope []string
	for field := range strings.SplitSeq(fields, ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(field), "="); name {
		case "Credential":
			scope = strings.Split(value, "/")
		case "SignedHeaders":
			s.Headers = strings.Split(value, ";")
		case "Signature":
			s.value = value
		}
	}
	if len(scope) != 5 || s.Headers == nil || s.value == "" {
		return Signature{}, false
	}
	s.KeyID, s.Day, s.Region, s.Service = scope[0], scope[1], scope[2], scope[3]
	return s, true
}

// Hash returns the hash of a body, as PayloadHeader has it.
func Hash(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:])
}

// Payload returns what stands for the body in r's signature: PayloadHeader, or else the hash.
func Payload(r *http.Request, body []byte) string {
	if declared := r.Header.Get(PayloadHeader); declared != "" {
		return declared
	}
	return Hash(body)
}

// SignsChunks reports whether a payload has signatures inside it, which a new signature of the request would break.
func SignsChunks(payload string) bool { return strings.HasPrefix(payload, "STREAMING-AWS4-") }

// IsBy reports whether secretKey made s for r.
func (s Signature) IsBy(secretKey []byte, r *http.Request, payload string) bool {
	return hmac.Equal([]byte(s.compute(secretKey, r, payload)), []byte(s.value))
}

// Sign sets r's Authorization header. The time stays the client's.
func (s Signature) Sign(secretKey []byte, r *http.Request, payload string) {
	s.Headers = slices.Compact(slices.Sorted(slices.Values(s.Headers)))
	r.Header.Set("Authorization", fmt.Sprintf("%s Credential=%s/%s, SignedHeaders=%s, Signature=%s",
		algorithm, s.KeyID, strings.Join(s.scope(), "/"), strings.Join(s.Headers, ";"), s.compute(secretKey, r, payload)))
}

func (s Signature) scope() []string { return []string{s.Day, s.Region, s.Service, "aws4_request"} }

func (s Signature) compute(secretKey []byte, r *http.Request, payload string) string {
	canonical := []string{r.Method, s.canonicalPath(r.URL), canonicalQuery(r.URL.RawQuery)}
	for _, name := range s.Headers {
		canonical = append(canonical, name+":"+canonicalHeader(r, name))
	}
	canonical = append(canonical, "", strings.Join(s.Headers, ";"), payload)
	toSign := strings.Join([]string{
		algorithm,
		cmp.Or(r.Header.Get("X-Amz-Date"), r.Header.Get("Date")),
		strings.Join(s.scope(), "/"),
		Hash([]byte(strings.Join(canonical, "\n"))),
	}, "\n")
	key := append([]byte("AWS4"), secretKey...)
	for _, part := range append(s.scope(), toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		clear(key)
		key = mac.Sum(nil)
	}
	return hex.EncodeToString(key)
}

// canonicalPath is the path as it is sent for S3. For other services it is normalised and escaped once more.
func (s Signature) canonicalPath(u *url.URL) string {
	sent := cmp.Or(urlpart.WrittenPath(u), "/")
	if slices.Contains([]string{"s3", "s3express", "s3-outposts", "s3-object-lambda"}, s.Service) {
		return sent
	}
	clean := path.Clean(sent)
	if strings.HasSuffix(sent, "/") && clean != "/" {
		clean += "/"
	}
	return strings.ReplaceAll(escape(clean), "%2F", "/")
}

func canonicalQuery(query string) string {
	var pairs []string
	values, _ := url.ParseQuery(query) // what cannot be read gives a signature that the server refuses
	for name, list := range values {
		for _, value := range list {
			pairs = append(pairs, escape(name)+"\x00"+escape(value)) // so that "a" sorts before "a-b"
		}
	}
	slices.Sort(pairs)
	return strings.ReplaceAll(strings.Join(pairs, "&"), "\x00", "=")
}

// canonicalHeader also knows the headers that net/http keeps in fields.
func canonicalHeader(r *http.Request, name string) string {
	values := slices.Clone(r.Header.Values(name))
	switch name {
	case "host":
		return cmp.Or(r.Host, r.URL.Host)
	case "content-length":
		return strconv.FormatInt(r.ContentLength, 10)
	case "transfer-encoding":
		values = slices.Clone(r.TransferEncoding)
	}
	for i, value := range values {
		values[i] = strings.Join(strings.Fields(value), " ")
	}
	return strings.Join(values, ",")
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
