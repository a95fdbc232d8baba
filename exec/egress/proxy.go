// Package egress is the proxy that turns a stand-in into its secret on the way to a pinned host.
//
// A command has the stand-in S for the value V, which is pinned to api.example.com, and has Env in its environment:
//
//	CONNECT api.example.com:443    the proxy answers the TLS handshake itself (authority.go)
//	  Authorization: Bearer S      is sent on as "Bearer V" (swap.go), once the server is verified (upstream.go)
//	  {"error": "bad key V"}       comes back as "bad key S" (response.go)
//	CONNECT other.example:443      is a tunnel (connect.go), so that host can only ever get S
package egress

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pentect/bindings"
)

// proxyUser is the user name beside the token in the proxy's URL.
const proxyUser = "pentect"

// Secret is a pinned value.
type Secret struct {
	Label string
	// StandIn has only characters that no URL, form or JSON string escapes, and is no part of another.
	StandIn string
	Value   []byte
	Hosts   []bindings.Host
	Places  []bindings.Place
}

// Options configure a Proxy.
type Options struct {
	// Environ is the command's environment without the proxy. It names the user's own proxy and CAs.
	Environ []string
	// Inherited is Environ before a project's files added to it. Only its CAs can vouch for a pinned host.
	Inherited []string
	// Hosts cover those of all the secrets that may be added. TLS is opened to no other.
	Hosts []bindings.Host
	// Report, if not nil, gets each event before the command sees its outcome. It is called from many goroutines.
	Report func(Event)
}

// Proxy serves one command and its children.
type Proxy struct {
	hosts     []bindings.Host
	url       *url.URL
	env       []string
	authority *authority
	trust     *trustFiles
	upstream  *upstream
	echoes    *echoes
	journal   journal
	// startSweep is called at each request, and acts on the first. Close waits for sweeping.
	startSweep func()
	sweeping   sync.WaitGroup

	socket *net.TCPListener
	server *http.Server
	// opened takes the connections that began with a CONNECT to a pinned host.
	opened *queue
	ctx    context.Context
	cancel context.CancelFunc
	// serving is held for reading by each request, so that Close can wait for them.
	serving sync.RWMutex

	mu      sync.Mutex
	secrets []*Secret
}

// Start listens on loopback. It silences the standard logger, to which net/http prints what servers send unasked
// and, under GODEBUG=http2debug, every header.
func Start(options Options) (*Proxy, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false) // which is slower to set up, and of no use on loopback
	socket, err := config.Listen(context.Background(), "tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot start the proxy for pinned secrets: %w", err)
	}
	user := environ(options.Environ)
	address := &url.URL{Scheme: "http", User: url.UserPassword(proxyUser, rand.Text()), Host: socket.Addr().String()}
	p := newProxy(options, socket.(*net.TCPListener), address)
	p.authority, err = newAuthority(p.hosts)
	if err == nil {
		p.trust, err = writeTrustFiles(user, p.authority.pem())
	}
	if err != nil {
		socket.Close()
		return nil, fmt.Errorf("cannot start the proxy for pinned secrets: %w", err)
	}
	p.env = append(proxyVariables(user, p.url, p.hosts), p.trust.env...)
	p.listen()
	return p, nil
}

func newProxy(options Options, socket *net.TCPListener, address *url.URL) *Proxy {
	p := &Proxy{
		hosts: slices.Clone(options.Hosts), url: address, socket: socket,
		echoes: newEchoes(), journal: journal{report: options.Report},
	}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.upstream = newUpstream(p.ctx, options.Environ, options.Inherited)
	return p
}

func (p *Proxy) listen() {
	log.SetOutput(io.Discard)
	parent := filepath.Dir(p.trust.dir)
	p.startSweep = sync.OnceFunc(func() { p.sweeping.Go(func() { sweepTrustFiles(parent) }) })
	p.opened = newQueue(p.ctx, p.socket.Addr())
	p.server = &http.Server{
		Handler:                      http.HandlerFunc(p.serve),
		BaseContext:                  func(net.Listener) context.Context { return p.ctx },
		ConnContext:                  withConn,
		Protocols:                    new(http.Protocols),
		DisableGeneralOptionsHandler: true,
	}
	p.server.Protocols.SetHTTP1(true)
	p.server.Protocols.SetHTTP2(true)
	p.server.Protocols.SetUnencryptedHTTP2(true)
	for _, l := range []net.Listener{listener{p.socket, p.ctx}, p.opened} {
		go func() { _ = p.server.Serve(l) }() // until Close
	}
}

// Add has the secret's stand-in swapped from now on. It copies the value. Adding a stand-in again replaces its pin.
func (p *Proxy) Add(secret Secret) error {
	if secret.StandIn == "" || len(secret.Value) == 0 {
		return errors.New("a pinned secret needs a value and a stand-in")
	}
	for _, host := range secret.Hosts {
		if !host.In(p.hosts) {
			return fmt.Errorf("%s was pinned to %s after this command had started; run it again", secret.Label, host)
		}
	}
	secret.Value = bytes.Clone(secret.Value)
	p.mu.Lock()
	defer p.mu.Unlock()
	// Running requests keep the old slice.
	others := slices.DeleteFunc(slices.Clone(p.secrets), func(s *Secret) bool { return s.StandIn == secret.StandIn })
	p.secrets = append(others, &secret)
	return nil
}

func (p *Proxy) currentSecrets() []*Secret {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.secrets
}

// Env returns the NAME=VALUE entries that send a command through the proxy. They replace the user's of the same names.
func (p *Proxy) Env() []string { return slices.Clone(p.env) }

// URL returns the proxy's address, with its token, as Env has it.
func (p *Proxy) URL() string { return p.url.String() }

// Summary says what has happened so far. After Close it is complete.
func (p *Proxy) Summary() Summary { return p.journal.summary() }

// Close ends all connections, removes the files that Env names, and wipes the values.
func (p *Proxy) Close() {
	p.cancel()
	p.server.Close()
	p.serving.Lock()
	defer p.serving.Unlock()
	p.sweeping.Wait()
	p.trust.remove()
	for _, secret := range p.currentSecrets() {
		clear(secret.Value)
	}
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.serving.RLock()
	defer p.serving.RUnlock()
	if p.ctx.Err() != nil {
		panic(http.ErrAbortHandler)
	}
	switch conn := r.Context().Value(connKey{}).(type) {
	case *bufferedConn:
		p.newExchange(r, conn.target, r.TLS != nil).forward(w)
	case *clientConn:
		defer conn.endRequest()
		p.serveAsProxy(w, r, conn)
	}
}

func (p *Proxy) serveAsProxy(w http.ResponseWriter, r *http.Request, conn *clientConn) {
	if !p.hasToken(r) {
		w.Header().Set("Proxy-Authenticate", `Basic realm="pentect"`)
		http.Error(w, "pentect: this proxy needs the password in $HTTPS_PROXY", http.StatusProxyAuthRequired)
		return
	}
	p.journal.noteUse()
	p.startSweep()
	isConnect, isTLS := r.Method == http.MethodConnect, r.URL.Scheme == "https"
	target, ok := serverOf(r.URL.Host, isConnect || isTLS)
	switch {
	case ok && isConnect:
		p.connect(w, target)
	case ok && (isTLS || r.URL.Scheme == "http"):
		// The user's own proxy would have replaced the header too.
		if via, _ := p.upstream.proxyFor(target, "http"); via == nil {
			r.Host = cmp.Or(conn.hostHeader(r), r.Host)
		}
		p.newExchange(r, target, isTLS).forward(w)
	default:
		http.Error(w, "pentect: expected CONNECT HOST:PORT, or an http or https URL", http.StatusBadRequest)
	}
}

func (p *Proxy) hasToken(r *http.Request) bool {
	_, login, _ := cutBasic(r.Header.Get("Proxy-Authorization"))
	return subtle.ConstantTimeCompare(login, []byte(p.url.User.String())) == 1
}

// cutBasic splits a header's value into "Basic ", as it is written, and the decoded USER:PASSWORD.
func cutBasic(value string) (scheme string, login []byte, ok bool) {
	const basic = "basic "
	if len(value) < len(basic) || !strings.EqualFold(value[:len(basic)], basic) {
		return "", nil, false
	}
	login, err := base64.RawStdEncoding.DecodeString(strings.Trim(value[len(basic):], " ="))
	return value[:len(basic)], login, err == nil
}

// serverOf reads the one server that a URL or a Host header names.
func serverOf(authority string, isTLS bool) (bindings.Host, bool) {
	if _, _, err := net.SplitHostPort(authority); err != nil && !isTLS {
		authority += ":80"
	}
	host, err := bindings.ParseHost(authority)
	return host, err == nil && !strings.HasPrefix(host.Name, "*")
}
