//go:build unix

package gateway

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"pentect/bindings"
	"pentect/broker/mask"
	"pentect/internal/config"
	"pentect/internal/gateway/jsondoc"
	"pentect/internal/gateway/toolcall"
)

const (
	fuzzValue  = "s3cret value"
	fuzzHandle = "<<KEY_0123456789abcdef>>"
)

// oneValue is a session that holds fuzzValue, without a broker.
type oneValue struct{ sessionStore }

func (oneValue) Mask(texts []mask.Text, _ []int) (masked, error) {
	result := masked{make([][]byte, len(texts)), revision{broker: 1}, revision{broker: 1}}
	for i, text := range texts {
		if bytes.Contains(text.Data, []byte(fuzzValue)) {
			result.texts[i] = bytes.ReplaceAll(text.Data, []byte(fuzzValue), []byte(fuzzHandle))
		}
	}
	return result, nil
}

func (oneValue) Check(h bindings.Handle) (live bool, lost, err error) {
	return h.Label == "KEY", nil, nil
}
func (oneValue) Fetch(bindings.Handle) ([]byte, error) { return []byte(fuzzValue), nil }
func (oneValue) Show(bindings.Handle) []byte           { return []byte("shown") }
func (oneValue) Remember([]byte, []jsondoc.Edit) error { return nil }
func (oneValue) Trusts(string) (bool, error)           { return false, nil }
func (oneValue) Refused(string)                        {}

func serverWithoutBroker() *Server {
	return &Server{
		options: Options{RestoreProse: true}, config: config.Default(), store: oneValue{}, inspector: fakeInspector{}, cache: newCache(),
		tools: &toolcall.Rewriter{Store: oneValue{}, Exec: []string{"pentect", "exec"}},
	}
}

var fuzzed = []endpoint{messages, responses, chat, gemini}

func routeOf(e endpoint) route {
	path, _, _ := strings.Cut(e.path, "?")
	return findRoute(e.provider, http.MethodPost, path)
}

func (s *Server) maskAs(e endpoint, body []byte) ([]byte, error) {
	request := httptest.NewRequest(http.MethodPost, "/", nil)
	request.Header.Set("Content-Type", "application/json")
	pieces, err := (&exchange{Server: s, route: routeOf(e), r: request, revision: revision{broker: 1}}).maskBody(body)
	return bytes.Join(pieces, nil), err
}

// leaks reports whether v has the value anywhere but in a member that may be sealed.
func leaks(v jsondoc.Value, name string) bool {
	if v.Kind() == jsondoc.String {
		sealable := isOpaque(name) || strings.Contains(" thinking data text content token ", " "+name+" ")
		return strings.Contains(v.Str(), fuzzValue) && !sealable
	}
	for key, member := range v.Members() {
		if leaks(key, "") || leaks(member, key.Str()) {
			return true
		}
	}
	for element := range v.Elements() {
		if element != v && leaks(element, "") {
			return true
		}
	}
	return false
}

func FuzzRequest(f *testing.F) {
	stopped := turn{calls: []turnCall{{stoppedTool, string(stoppedCall{"t", `{"a":"<S>"}`, "<S>"}.json())}}}
	for i, e := range fuzzed {
		f.Add(uint8(i), conversations[e])
		for _, s := range sdks {
			if s.endpoint == e {
				f.Add(uint8(i), s.history(stopped, "<S>"))
			}
		}
		for _, blocks := range []map[slotIn]string{links, uploaded, {inParts: `{"inlineData":{"mimeType":"image/png","data":"` + encoded("screenshot") + `"}}`}} {
			for in, block := range blocks {
				if in.endpoint == e {
					f.Add(uint8(i), in.with(block))
				}
			}
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		s, e, body := serverWithoutBroker(), fuzzed[int(which)%len(fuzzed)], []byte(strings.ReplaceAll(text, "<S>", fuzzValue))
		sent, err := s.maskAs(e, body)
		if err != nil || len(body) == 0 {
			if err != nil && strings.Contains(err.Error(), fuzzValue) {
				t.Fatalf("the error has the value: %v", err)
			}
			return
		}
		root, err := jsondoc.Parse(sent)
		if errors.Is(err, jsondoc.ErrSyntax) || jsondoc.Valid(body) && !jsondoc.Valid(sent) {
			t.Fatalf("not JSON: %s", sent)
		}
		hasSeal := strings.Contains(text, "ignature") || strings.Contains(text, "redacted_") || strings.Contains(text, "id\"") ||
			strings.Contains(text, "encrypted") || strings.Contains(text, "token")
		if leaks(root, "") || !hasSeal && bytes.Contains(sent, []byte(`"text":"`+fuzzValue)) {
			t.Fatalf("the value got through: %s", sent)
		}
		if again, _ := s.maskAs(e, body); !bytes.Equal(again, sent) && !strings.Contains(text, stoppedTool) {
			t.Fatalf("the cache gave another result:\n%s\n%s", sent, again)
		}
	})
}

func FuzzResponse(f *testing.F) {
	for i, e := range fuzzed {
		for _, s := range sdks {
			if s.endpoint == e {
				whole, events := s.write(turn{"t", "<<", []turnCall{{"Write", `{"a":"H"}`}}})
				for _, text := range []string{whole, frames(events...)} {
					f.Add(uint8(i), strings.NewReplacer(`"H\"`, `"`+fuzzHandle+`\"`, `"H"`, `"`+fuzzHandle+`"`).Replace(text))
				}
			}
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		s, format := serverWithoutBroker(), routeOf(fuzzed[int(which)%len(fuzzed)]).format
		if root, err := jsondoc.Parse([]byte(text)); err == nil {
			if restored := root.With(format.restore(s.newResponse(), root)...); jsondoc.Valid([]byte(text)) && !jsondoc.Valid(restored) {
				t.Fatalf("not JSON: %s", restored)
			}
			return
		}
		var whole, byByte bytes.Buffer
		_ = s.newResponse().relay(format, &whole, strings.NewReader(text), false)
		_ = s.newResponse().relay(format, &byByte, iotest.OneByteReader(strings.NewReader(text)), false)
		if !bytes.Equal(whole.Bytes(), byByte.Bytes()) {
			t.Fatalf("the result depends on the reads:\n%s\n%s", &whole, &byByte)
		}
		for e := range readEvents(&whole) {
			if _, err := jsondoc.Parse(e.data); err != nil && !isDone(e) {
				t.Fatalf("not JSON: %s", e.data)
			}
		}
	})
}
