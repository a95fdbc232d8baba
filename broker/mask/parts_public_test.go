package mask

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"strings"
	"testing"
)

func TestPiecesOfThePrivateHalfAreHidden(t *testing.T) {
	rsaKey, _ := rsa.GenerateKey(rand.Reader, 2048)
	ecKey, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	ecScalar, _ := ecKey.Bytes()
	_, edKey, _ := ed25519.GenerateKey(rand.Reader)
	pkcs8 := func(der []byte, _ error) []byte { return der }
	for _, key := range []struct{ der, private []byte }{
		{x509.MarshalPKCS1PrivateKey(rsaKey), rsaKey.D.Bytes()},
		{pkcs8(x509.MarshalPKCS8PrivateKey(rsaKey)), rsaKey.Primes[1].Bytes()},
		{pkcs8(x509.MarshalPKCS8PrivateKey(ecKey)), ecScalar},
		{pkcs8(x509.MarshalPKCS8PrivateKey(edKey)), edKey.Seed()},
	} {
		body, start := base64.StdEncoding.EncodeToString(key.der), bytes.Index(key.der, key.private)
		for _, value := range []string{string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key.der})), body} {
			s := newSession()
			s.set("KEY", value)
			for at := start * 4 / 3; at+windowSize <= (start+len(key.private))*4/3; at++ {
				if masked := shape(s.mask(body[at : at+windowSize])); strings.Trim(masked, "§") != "" {
					t.Fatalf("the piece at %d shows as %q", at, masked)
				}
			}
		}
	}
}

func TestAKeyWithoutArmourLeavesPublicKeysAlone(t *testing.T) {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	public, _ := x509.MarshalPKIXPublicKey(&key.PublicKey)
	body := base64.StdEncoding.EncodeToString(private)
	for _, value := range []string{body, strings.Join(chunks(body, 64), "\n")} {
		s := newSession()
		handle := s.set("KEY", value)
		if got := s.check(t, value); got != handle {
			t.Errorf("the key shows as %q", got)
		}
		for shift := range 3 {
			text := base64.StdEncoding.EncodeToString(append(make([]byte, shift), public...))
			s.expect(t, text, text)
		}
	}
}

func TestAFoundListOfBytesLeavesOtherListsAlone(t *testing.T) {
	s := newSession().useMarks()
	s.mask("«0x8f, 0x02, 0x3c, 0xd1,\n\t0x77, 0x10, 0xe9, 0x5a, 0x4b, 0xc6»")
	s.expect(t, "{0x00, 0x02, 0x3c, 0xd1, 0x00}", "{0x00, 0x02, 0x3c, 0xd1, 0x00}")
	s.expect(t, "{0x00, 0x3c, 0xd1, 0x77, 0x10,\n 0xe9, 0x5a, 0x4b, 0x00}", "{0x00, §, 0x00}")
}
