//go:build unix

// Package masking_test checks the built binary against the output of real programs.
package masking_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"regexp"
	"testing"

	"pentect/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const password = `p@ss w/rd&"Q\z+=7781x`

// newSandbox turns the detectors off, so that only knowing a value can hide it.
func newSandbox(t *testing.T) *harness.Sandbox {
	s := harness.New(t)
	s.Config("[redaction]\nmode = \"off\"\n")
	return s
}

func newKey(t *testing.T) string {
	key, err := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	harness.Check(t, err)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	harness.Check(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

var handle = regexp.MustCompile(`<<[A-Z][A-Z0-9_]*_[0-9a-f]{16}>>`)

// shape returns masked with each handle as §.
func shape(masked string) string { return handle.ReplaceAllString(masked, "§") }

// mask masks text, and requires that to be reversible and final.
func mask(s *harness.Sandbox, text string) string {
	s.T.Helper()
	masked := s.Feed(text, "mask").OK(s.T)
	harness.Equal(s.T, s.Feed(masked, "resolve").OK(s.T), text)
	harness.Equal(s.T, s.Feed(masked, "mask").OK(s.T), masked)
	return masked
}
