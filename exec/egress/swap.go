package egress

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"pentect/bindings"
	"pentect/internal/urlpart"
)

const (
	// maxSwappedBody is the largest body in which a field is swapped.
	maxSwappedBody = 16 << 20
	// maxNotedBody is the largest that is read only to tell the user of a stand-in in it.
	maxNotedBody = 16 << 10
)

// rule says what becomes of a stand-in in a place that its pin does not name.
type rule int

const (
	swapIt rule = iota
	// refuseIt is for where a login may be, so that the user gets a reason in place of the server's 401.
	refuseIt
	// leaveIt is for what a server stores or shows to others. A conversation may quote a stand-in.
	leaveIt
)

// ruleOfHeader takes a canonical name.
func ruleOfHeader(name string) rule {
	switch name {
	case "Cookie":
		return refuseIt
	case "User-Agent", "Referer", "Origin", "From", "Via", "Forwarded", "Link", "Slug", "Title", "Cache-Control",
		"Idempotency-Key", "X-Request-Id", "X-Correlation-Id", "X-Title", "Http-Referer", "Dropbox-Api-Arg", "X-Amz-Tagging":
		return leaveIt
	}
	// X-Amz-Meta-Note and its like are stored with an object.
	if strings.HasPrefix(name, "X-Forwarded-") || strings.HasPrefix(name, "Content-") || strings.Contains(name, "-Meta-") {
		return leaveIt
	}
	return swapIt
}

// spot is a piece of a request in which a stand-in may be.
type spot struct {
	place   bindings.Place
	unnamed rule
	// encode returns a value as it must be written there, or nil if it cannot be.
	encode func(value []byte) []byte
}

// swap returns text with the values of the stand-ins that may be swapped at the spot.
func (x *exchange) swap(text string, at spot) string {
	for _, secret := range x.secrets {
		if !strings.Contains(text, secret.StandIn) || !x.allows(secret, at) {
			continue
		}
		encoded := at.encode(secret.Value)
		if encoded == nil {
			x.refuse(Refused, secret.Label, "", "its value has a line break or other bytes that cannot stand in that place")
			continue
		}
		x.use(secret)
		text = strings.ReplaceAll(text, secret.StandIn, string(encoded))
	}
	return text
}

// allows judges a secret at a spot of this request, and records why not.
func (x *exchange) allows(secret *Secret, at spot) bool {
	isNamed := slices.Contains(secret.Places, at.place)
	// The name comes from the client, and is shown only if it is one that a pin could have.
	place, err := bindings.ParsePlace(string(at.place))
	switch {
	case !isNamed && at.unnamed == leaveIt:
		if err == nil && strings.HasPrefix(string(place), "body:") {
			e := x.event(LeftInBody, secret.Label)
			e.Place = place
			x.notes = remember(x.notes, e)
		}
	case !x.isTLS && !x.target.IsLoopback():
		x.refuse(Refused, secret.Label, "", "a pinned secret travels only over https")
	case !x.target.In(secret.Hosts):
		x.refuse(WrongHost, secret.Label, "", "")
	case isNamed || at.unnamed == swapIt:
		return true
	case err != nil:
		x.refuse(Refused, secret.Label, "", "it is in a part of the URL that no pin can name")
	default:
		x.refuse(WrongPlace, secret.Label, place, "")
	}
	return false
}

func (x *exchange) use(secret *Secret) {
	if !slices.Contains(x.swapped, secret) {
		x.swapped = append(x.swapped, secret)
		x.proxy.echoes.expect(secret.Value, secret.StandIn)
	}
}

func (x *exchange) hasStandIn(text string) bool {
	return slices.ContainsFunc(x.secrets, func(s *Secret) bool { return strings.Contains(text, s.StandIn) })
}

// swapHead swaps in the headers and the URL.
func (x *exchange) swapHead() {
	r := x.request
	for name, values := range r.Header {
		for i, value := range values {
			values[i] = x.swapHeader(name, value)
		}
	}
	r.URL.RawQuery = x.swapForm(r.URL.RawQuery, bindings.QueryPlace, refuseIt)
	if path := urlpart.WrittenPath(r.URL); x.hasStandIn(path) {
		r.URL.RawPath = x.swap(path, spot{bindings.PathPlace, refuseIt, urlpart.Path.Encode})
		r.URL.Path, _ = url.PathUnescape(r.URL.RawPath) // both parts were escaped here
	}
}

func (x *exchange) swapHeader(name, value string) string {
	if x.hasStandIn(value) {
		return x.swap(value, spot{bindings.HeaderPlace(name), ruleOfHeader(name), asHeaderValue})
	}
	scheme, login, ok := cutBasic(value)
	if !ok {
		return value
	}
	swapped := x.swap(string(login), spot{bindings.HeaderPlace(name), ruleOfHeader(name), bytes.Clone})
	if swapped == string(login) {
		return value
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(swapped))
	x.proxy.echoes.expectLogin(encoded, value[len(scheme):])
	return scheme + encoded
}

func asHeaderValue(value []byte) []byte {
	if bytes.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
		return nil
	}
	return value
}

// swapForm swaps in the values of NAME=VALUE&..., and changes no other byte.
func (x *exchange) swapForm(form string, placeOf func(name string) bindings.Place, unnamed rule) string {
	if !x.hasStandIn(form) {
		return form
	}
	pairs := strings.Split(form, "&")
	for i, pair := range pairs {
		written, _, _ := strings.Cut(pair, "=")
		name, err := url.QueryUnescape(written)
		if err != nil || x.hasStandIn(written) {
			name = ""
		}
		pairs[i] = x.swap(pair, spot{placeOf(name), unnamed, urlpart.Parameter.Encode})
	}
	return strings.Join(pairs, "&")
}

// swapBody swaps in the named fields of a form or of JSON.
func (x *exchange) swapBody() {
	r := x.request
	mediaType := mediaTypeOf(r.Header)
	isForm := mediaType == "application/x-www-form-urlencoded"
	limit := int64(maxNotedBody)
	if slices.ContainsFunc(x.secrets, x.hasBodyPlace) {
		limit = maxSwappedBody
	} else if r.ContentLength < 0 {
		return // it may be a stream that waits for an answer
	}
	isJSON := strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
	if r.ContentLength == 0 || !isForm && !isJSON || !x.readBody(limit) || !x.hasStandIn(string(x.body)) {
		return
	}
	// curl -d calls everything a form, and many servers take JSON under that name. Read as a form, a string in it
	// that has "&token=" would look like a field.
	start := bytes.TrimLeft(x.body, " \t\r\n\ufeff")
	if isJSON || bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("[")) {
		x.body = x.swapJSON(x.body)
	} else {
		x.body = []byte(x.swapForm(string(x.body), bindings.BodyPlace, leaveIt))
	}
	r.Body = io.NopCloser(bytes.NewReader(x.body))
	if r.ContentLength >= 0 {
		r.ContentLength = int64(len(x.body))
		r.Header.Set("Content-Length", strconv.Itoa(len(x.body)))
	}
}

func (x *exchange) hasBodyPlace(secret *Secret) bool {
	isBody := func(place bindings.Place) bool { return strings.HasPrefix(string(place), "body:") }
	return x.target.In(secret.Hosts) && slices.ContainsFunc(secret.Places, isBody)
}

// swapJSON swaps in string values, up to the first syntax error. The field "a.b" is b in the object a.
func (x *exchange) swapJSON(body []byte) (out []byte) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true))
	copied := 0
	for {
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); err != nil {
				break
			}
			continue
		}
		text, err := decoder.ReadValue()
		if err != nil {
			break
		}
		container, count := decoder.StackIndex(decoder.StackDepth())
		isName := container == '{' && count%2 == 1
		if isName || decoder.StackDepth() > maxFieldDepth || !x.hasStandIn(string(text)) {
			continue
		}
		field := strings.Join(slices.Collect(decoder.StackPointer().Tokens()), ".")
		end := int(decoder.InputOffset())
		out = append(out, body[copied:end-len(text)]...)
		out = append(out, x.swap(string(text), spot{bindings.BodyPlace(field), leaveIt, asJSONString})...)
		copied = end
	}
	return append(out, body[copied:]...)
}

// maxFieldDepth keeps the time linear in a deeply nested body.
const maxFieldDepth = 16

func asJSONString(value []byte) []byte {
	quoted, err := jsontext.AppendQuote(nil, value)
	if err != nil {
		return nil
	}
	return quoted[1 : len(quoted)-1]
}

func mediaTypeOf(header http.Header) string {
	mediaType, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}
