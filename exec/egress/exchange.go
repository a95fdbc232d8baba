package egress

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"pentect/bindings"
	"pentect/internal/fault"
	"pentect/internal/urlpart"
)

// exchange is one request that the proxy can read, and its response.
type exchange struct {
	proxy   *Proxy
	request *http.Request
	target  bindings.Host
	isTLS   bool
	secrets []*Secret

	// body is the request's, if it has been read.
	body []byte
	// swapped are the secrets whose values are in the request. It is sent only if there are no refusals.
	swapped  []*Secret
	refusals []Event
	notes    []Event
	// wasDamaged keeps a response with many echoes to one line of the log.
	wasDamaged atomic.Bool
}

func (p *Proxy) newExchange(r *http.Request, target bindings.Host, isTLS bool) *exchange {
	return &exchange{proxy: p, request: r, target: target, isTLS: isTLS, secrets: p.currentSecrets()}
}

func (x *exchange) event(kind Kind, label string) Event {
	return Event{Kind: kind, Label: label, Host: x.target, Method: x.request.Method}
}

func (x *exchange) refuse(kind Kind, label string, place bindings.Place, reason string) {
	e := x.event(kind, label)
	e.Status, e.Place, e.Reason = http.StatusForbidden, place, reason
	x.refusals = remember(x.refusals, e)
}

// reportRefusals returns the first.
func (x *exchange) reportRefusals() error {
	for _, e := range x.refusals {
		x.proxy.journal.add(e)
	}
	return x.refusals[0].Err()
}

func (x *exchange) isPinned() bool { return x.target.In(x.proxy.hosts) }

// forward judges the request, swaps, and passes the response back.
func (x *exchange) forward(w http.ResponseWriter) {
	body := x.request.Body
	x.prepare()
	if x.refusals != nil {
		answer(w, http.StatusForbidden, x.reportRefusals())
		return
	}
	// Otherwise the server would close the request's body, which may still be on its way, when the response starts.
	_ = http.NewResponseController(w).EnableFullDuplex()
	defer body.Close()
	w.Header()["Content-Type"] = nil // or the server would guess one
	forwarder := httputil.ReverseProxy{
		Rewrite:      x.address,
		Transport:    x,
		BufferPool:   buffers{},
		ErrorHandler: x.fail,
	}
	forwarder.ServeHTTP(w, x.request)
}

func answer(w http.ResponseWriter, status int, err error) {
	http.Error(w, strings.TrimSuffix(fault.Message(err), "\n"), status)
}

// prepare turns the client's request into the server's, or finds why it must be refused.
func (x *exchange) prepare() {
	r := x.request
	// On a shared front end, the Host header chooses who gets the request.
	named, _ := serverOf(r.Host, x.isTLS)
	namesAnother := r.Host != "" && named.Name != x.target.Name || r.Method == http.MethodConnect || r.URL.Opaque != ""
	if namesAnother && x.isPinned() {
		x.refuse(Refused, "", "", errOtherName.Error())
		return
	}
	signAgain := x.findSigner()
	x.swapHead()
	if x.isPinned() && x.refusals == nil {
		x.swapBody()
		askForReadable(r.Header)
	}
	if x.refusals == nil {
		signAgain()
	}
}

// address aims the request at the target, and restores what ReverseProxy removes.
func (x *exchange) address(r *httputil.ProxyRequest) {
	r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = "http", x.target.Address(), r.In.URL.RawQuery
	if x.isTLS {
		r.Out.URL.Scheme = "https"
	}
	// A path with a character such as | would be escaped anew, which turns its %2F into a slash. Opaque is sent as it is.
	if path := urlpart.WrittenPath(r.In.URL); path != r.In.URL.EscapedPath() {
		r.Out.URL.Opaque = path
		via, _ := x.proxy.upstream.proxyFor(x.target, "http") // sending fails with the same error
		if strings.HasPrefix(path, "//") || !x.isTLS && via != nil {
			r.Out.URL.Opaque = "//" + cmp.Or(r.In.Host, r.Out.URL.Host) + path
		}
	}
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values, ok := r.In.Header[name]; ok {
			r.Out.Header[name] = values
		}
	}
}

// RoundTrip sends the request, and returns a response in which no swapped value is left.
func (x *exchange) RoundTrip(r *http.Request) (*http.Response, error) {
	if !x.isPinned() {
		return x.proxy.upstream.send(r)
	}
	echoes := x.proxy.echoes
	// ReverseProxy passes informational responses on from a hook of its own, which runs after this one.
	trace := &httptrace.ClientTrace{Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
		echoes.maskHeader(http.Header(header))
		return nil
	}}
	response, err := x.proxy.upstream.send(r.WithContext(httptrace.WithClientTrace(r.Context(), trace)))
	if err != nil {
		if !isUnverified(err) {
			x.reportSent(0)
		}
		return nil, err
	}
	x.reportSent(response.StatusCode)
	masked, err := echoes.reportingTo(func(exact bool) { x.reportEcho(exact, response.StatusCode) }).maskResponse(response)
	if err != nil {
		response.Body.Close()
	}
	return masked, err
}

func (x *exchange) reportSent(status int) {
	events := slices.Clone(x.notes)
	for _, secret := range x.swapped {
		events = append(events, x.event(Swapped, secret.Label))
	}
	for _, e := range events {
		e.Status = status
		x.proxy.journal.add(e)
	}
}

// reportEcho keeps a changed response from passing for the server's own. An error page is no data that could be damaged.
func (x *exchange) reportEcho(exact bool, status int) {
	switch {
	case status >= http.StatusBadRequest:
	case exact:
		x.proxy.journal.add(Event{Kind: Echoed, Host: x.target})
	case !x.wasDamaged.Swap(true):
		e := x.event(Damaged, "")
		e.Status = status
		x.proxy.journal.add(e)
	}
}

func isUnverified(err error) bool {
	_, ok := errors.AsType[*tls.CertificateVerificationError](err)
	return ok
}

// fail reports why there is no response.
func (x *exchange) fail(w http.ResponseWriter, _ *http.Request, err error) {
	e := x.event(Failed, "")
	// The error may quote what the server sent.
	reason := strconv.Quote(string(x.proxy.echoes.mask([]byte(err.Error()))))
	e.Reason = reason[1 : len(reason)-1]
	if isUnverified(err) || errors.Is(err, errUnreadable) {
		e.Kind, e.Status = Refused, http.StatusBadGateway
	}
	if isUnverified(err) && x.swapped != nil {
		e.Label = x.swapped[0].Label
	}
	if x.isPinned() && x.request.Context().Err() == nil {
		x.proxy.journal.add(e)
	}
	if e.Kind == Failed {
		// A response would let `until curl http://localhost:3000` take a server that is down for one that is up.
		panic(http.ErrAbortHandler)
	}
	answer(w, e.Status, e.Err())
}

// readBody reads the request's body into x.body, if it is no longer than limit. The request keeps it either way.
func (x *exchange) readBody(limit int64) bool {
	r := x.request
	if x.body != nil || r.ContentLength > limit {
		return x.body != nil
	}
	body, rest, whole := readUpTo(r.Body, limit)
	r.Body = io.NopCloser(rest)
	if whole {
		x.body = body
	}
	return whole
}
