package egress

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pentect/bindings"
)

// raw sends text to the proxy, with the token for $T.
func (f *fixture) raw(text string) *bufferedConn {
	conn, err := net.Dial("tcp", f.url.Host)
	check(f, err)
	f.Cleanup(func() { conn.Close() })
	token := "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(f.url.User.String()))
	fmt.Fprint(conn, strings.ReplaceAll(f.fill(text), "$T", token))
	return &bufferedConn{Conn: conn, reader: bufio.NewReader(conn)}
}

func (f *fixture) connectTo(address string) net.Conn {
	conn, err := net.Dial("tcp", f.url.Host)
	check(f, err)
	f.Cleanup(func() { conn.Close() })
	tunnel, err := requestTunnel(conn, f.url.User, hostOf(f, address))
	check(f, err)
	return tunnel
}

func (f *fixture) readReply(conn io.Reader) reply {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check(f, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return reply{response, string(body)}
}

// serveTCP runs handle for each connection to the address that it returns.
func serveTCP(t *testing.T, handle func(*net.TCPConn)) string {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	t.Cleanup(func() { l.Close() })
	go func() {
		for conn, err := l.AcceptTCP(); err == nil; conn, err = l.AcceptTCP() {
			go func() { handle(conn); conn.Close() }()
		}
	}()
	return l.Addr().String()
}

func TestNothingIsServedWithoutTheToken(t *testing.T) {
	f := start(t, setup{})
	host := hostOf(t, f.server.URL).Address()
	for _, login := range []string{"", "Proxy-Authorization: Basic \r\n", "Proxy-Authorization: Basic cGVudGVjdDo=\r\n"} {
		for _, line := range []string{"CONNECT " + host, "GET " + f.server.URL, "GET /", "OPTIONS *"} {
			got := f.readReply(f.raw(line + " HTTP/1.1\r\nHost: " + host + "\r\n" + login + bearer + "\r\n\r\n"))
			if got.StatusCode != http.StatusProxyAuthRequired || got.Header.Get("Proxy-Authenticate") == "" {
				t.Errorf("%s with %q: status %d", line, login, got.StatusCode)
			}
		}
	}
	if f.Summary().Used || len(f.requests()) > 0 {
		t.Error("a request counted")
	}
}

func TestALyingHostOrServerNameIsRefused(t *testing.T) {
	for _, head := range []string{
		"GET / HTTP/1.1\r\nHost: evil.invalid", "GET https://evil.invalid/ HTTP/1.1\r\nHost: 127.0.0.1",
		"CONNECT 127.0.0.1:1 HTTP/1.1\r\nHost: 127.0.0.1", "GET x:evil.invalid/ HTTP/1.1\r\nHost: 127.0.0.1",
	} {
		f := start(t, setup{})
		config := f.tlsConfig()
		config.ServerName = "127.0.0.1"
		conn := tls.Client(f.connectTo(f.server.URL), config)
		fmt.Fprint(conn, f.fill(head+"\r\n"+bearer+"\r\n\r\n"))
		f.expectRefusal(f.readReply(conn), "another host's")
	}
	f := start(t, setup{})
	err := tls.Client(f.connectTo(f.server.URL), &tls.Config{ServerName: "evil.invalid", InsecureSkipVerify: true}).Handshake()
	f.Close()
	if err == nil || len(f.Summary().Refusals) != 1 {
		t.Errorf("the handshake gave %v; %+v", err, f.Summary())
	}
}

func TestAClientThatDoesNotTrustTheCAIsNoted(t *testing.T) {
	f := start(t, setup{})
	err := tls.Client(f.connectTo(f.server.URL), &tls.Config{ServerName: "127.0.0.1", RootCAs: x509.NewCertPool()}).Handshake()
	f.Close()
	if notes := f.Summary().Notes; err == nil || len(notes) != 1 || !strings.Contains(notes[0].Reason, "CA") {
		t.Errorf("%v; notes: %v", err, notes)
	}
}

func TestTheCAIsGoodOnlyForThePinnedNames(t *testing.T) {
	for pinned, cases := range map[string]map[string]bool{
		"api.example.com": {"api.example.com": true, "example.com": false, "evilapi.example.com": false, "127.0.0.1": false, "::1": false},
		"*.example.com":   {"a.example.com": true, "example.org": false},
		"127.0.0.1":       {"127.0.0.1": true, "127.0.0.2": false, "::1": false, "example.com": false},
	} {
		ca, err := newAuthority([]bindings.Host{hostOf(t, pinned)})
		check(t, err)
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(ca.pem())
		for name, want := range cases {
			leaf, err := ca.leaf(hostOf(t, name))
			check(t, err)
			cert, err := x509.ParseCertificate(leaf.Certificate[0])
			check(t, err)
			if _, err := cert.Verify(x509.VerifyOptions{DNSName: name, Roots: roots}); (err == nil) != want {
				t.Errorf("a CA for %s, and %s: %v", pinned, name, err)
			}
		}
	}
}

func TestATunnelIsUntouchedAndEndsEachWayByItself(t *testing.T) {
	address := serveTCP(t, func(conn *net.TCPConn) {
		fmt.Fprint(conn, "greeting ")
		got, _ := io.ReadAll(conn)
		_, _ = conn.Write(got)
	})
	f := start(t, setup{})
	f.do(f.request("/", "", bearer))
	conn := f.raw("CONNECT " + address + " HTTP/1.1\r\n$T\r\n\r\nearly $S $V")
	check(t, conn.Conn.(*net.TCPConn).CloseWrite())
	got, _ := io.ReadAll(conn)
	if !strings.HasSuffix(string(got), f.fill("\r\n\r\ngreeting early $S $V")) || !slices.Contains(f.Summary().Tunnelled, hostOf(t, address)) {
		t.Errorf("got %q; %+v", got, f.Summary())
	}
}

func TestPlainHTTPInATunnelIsJudgedToo(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the wrong host got a request") }))
	defer plain.Close()
	f := start(t, setup{})
	conn := f.connectTo(plain.URL)
	fmt.Fprint(conn, f.fill("GET / HTTP/1.1\r\nHost: x\r\n"+bearer+"\r\n\r\n"))
	f.expectRefusal(f.readReply(conn), "not pinned")
}

func TestPlainHTTPKeepsItsHostHeader(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Host) }))
	defer plain.Close()
	f := start(t, setup{})
	conn := f.raw("")
	token := base64.StdEncoding.EncodeToString([]byte(f.url.User.String()))
	for _, host := range []string{"one.test", "two.test"} {
		fmt.Fprintf(conn, "PUT %s/ HTTP/1.1\r\nhost: %s\r\nProxy-Authorization: Basic %s\r\nContent-Length: 9000\r\n\r\n%9000s", plain.URL, host, token, "")
		if got := f.readReply(conn).body; got != host {
			t.Errorf("the server got the host %q, want %q", got, host)
		}
	}
}

// userProxy is a company's proxy, which leads every name to the server.
func userProxy(t *testing.T, scheme string, server *string, asked chan<- string) string {
	return scheme + "://me:p%40ss@" + serveTCP(t, func(conn *net.TCPConn) {
		reader := bufio.NewReader(conn)
		if scheme == "socks5h" {
			field := func(skip int) string {
				_, _ = reader.Discard(skip)
				size, _ := reader.ReadByte()
				text := make([]byte, size)
				_, _ = io.ReadFull(reader, text)
				return string(text)
			}
			field(1)
			fmt.Fprint(conn, "\x05\x02")
			login := field(1) + ":" + field(0)
			fmt.Fprint(conn, "\x01\x00")
			asked <- login + " " + field(4)
			_, _ = reader.Discard(2)
			fmt.Fprint(conn, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
		} else {
			r, _ := http.ReadRequest(reader)
			_, login, _ := cutBasic(r.Header.Get("Proxy-Authorization"))
			asked <- string(login) + " " + r.URL.Hostname()
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
			if r.Method != http.MethodConnect {
				return
			}
		}
		upstream, _ := net.Dial("tcp", *server)
		go relay(upstream, conn)
		relay(conn, upstream)
	})
}

func TestTheUsersProxyCarriesEveryPath(t *testing.T) {
	for _, scheme := range []string{"http", "socks5h"} {
		var server string
		asked := make(chan string, 8)
		f := start(t, setup{
			hosts:   []bindings.Host{hostOf(t, "example.com")}, // a name of httptest's certificate
			environ: []string{"ALL_PROXY=" + userProxy(t, scheme, &server, asked)},
		})
		server = f.server.Listener.Addr().String()
		expect := func(r *http.Request, host string) {
			f.do(r)
			if got := <-asked; got != "me:p@ss "+host {
				t.Errorf("%s: the user's proxy got %q for %s", scheme, got, host)
			}
		}
		expect(f.request("https://example.com/", "", bearer), "example.com")
		expect(f.request("https://example.com/", "", bearer, "Connection: Upgrade", "Upgrade: websocket"), "example.com")
		expect(f.request("https://other.example.com/", "", bearer), "other.example.com")
		expect(f.request("http://plain.invalid/", ""), "plain.invalid")
		for i, want := range []string{"$V", "$V", "$S"} {
			if got := keyOf(f.requests()[i].Request); got != f.fill(want) {
				t.Errorf("%s: request %d had %q, want %s", scheme, i, got, want)
			}
		}
	}
}

func TestNoProxyHoldsButHidesNoPinnedHost(t *testing.T) {
	pinned := []bindings.Host{hostOf(t, "api.corp.test"), hostOf(t, "*.cloud.test"), hostOf(t, "10.0.0.1")}
	f := start(t, setup{hosts: pinned, environ: []string{
		"HTTPS_PROXY=company.invalid:3128", "NO_PROXY=.corp.test, eu.cloud.test,10.0.0.0/8,other.test:8443,*.wiki.test,[::2]",
	}})
	if got := environ(f.Env()).noProxy(); !slices.Equal(got, []string{"other.test:8443", "*.wiki.test", "[::2]"}) {
		t.Errorf("the command's NO_PROXY is %q", got)
	}
	for host, isDirect := range map[string]bool{
		"api.corp.test": true, "corp.test": true, "notcorp.test": false, "eu.cloud.test": true, "us.cloud.test": false, "10.1.2.3": true,
		"11.0.0.1": false, "other.test:8443": true, "other.test": false, "a.wiki.test": true, "::2": true, "localhost:1": true,
	} {
		if via, err := f.upstream.proxyFor(hostOf(t, host), "https"); err != nil || (via == nil) != isDirect {
			t.Errorf("%s goes through %v, %v", host, via, err)
		}
	}
	if !hidesPinned("*", pinned) {
		t.Error("NO_PROXY=* is passed on")
	}
}

func TestEachClientKeepsItsOwnCAsAndNoKeyIsCopied(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	own := filepath.Join(t.TempDir(), "own.pem")
	block := func(kind, body string) string {
		return "-----BEGIN " + kind + "-----\r\n" + body + "\r\n-----END " + kind + "-----"
	}
	check(t, os.WriteFile(own, []byte("\ufeff"+block("PRIVATE KEY", "S0VZ")+"\n"+block("CERTIFICATE", "T1dO")), 0o600))
	f := start(t, setup{untrusted: true, environ: []string{"CURL_CA_BUNDLE=" + own}})
	system, _ := os.ReadFile(systemBundle())
	ca, withOwn := string(f.authority.pem()), string(f.authority.pem())+block("CERTIFICATE", "T1dO")+"\n"
	for name, want := range map[string]string{
		"CURL_CA_BUNDLE": withOwn, "REQUESTS_CA_BUNDLE": withOwn, nodeCAs: ca, "GIT_SSL_CAINFO": ca + string(system),
	} {
		if got, _ := os.ReadFile(environ(f.Env()).get(name)); string(got) != want {
			t.Errorf("%s names a file with %.1000q", name, got)
		}
	}
}

func TestCloseLeavesNothingAndKilledProxiesAreSwept(t *testing.T) {
	tmp := t.TempDir()
	running := start(t, setup{}) // which also makes the test's folders
	t.Setenv("TMPDIR", tmp)
	live, err := writeTrustFiles(nil, nil)
	check(t, err)
	killed, err := writeTrustFiles(nil, nil)
	check(t, err)
	killed.lock.Close()
	unfinished, longAgo := filepath.Join(tmp, "pentect-ca-1"), time.Now().Add(-time.Hour)
	check(t, os.Mkdir(unfinished, 0o700))
	check(t, os.Chtimes(unfinished, longAgo, longAgo))
	halfRemoved, err := writeTrustFiles(nil, nil)
	check(t, err)
	halfRemoved.lock.Close()
	check(t, os.Remove(filepath.Join(halfRemoved.dir, caFile)))
	starting := filepath.Join(tmp, "pentect-ca-starting")
	check(t, os.Mkdir(starting, 0o700))
	sweepTrustFiles(tmp)
	if left, _ := filepath.Glob(tmp + "/*"); !slices.Equal(left, []string{live.dir, starting}) {
		t.Errorf("the sweep left %q", left)
	}

	idle := running.connectTo(running.server.URL)
	running.Close()
	_, readErr := io.ReadAll(idle)
	if _, err := os.Stat(running.trust.dir); err == nil || readErr != nil || strings.Trim(string(running.secrets[0].Value), "\x00") != "" {
		t.Errorf("files: %v; connection: %v", err, readErr)
	}
}
