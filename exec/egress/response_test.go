package egress

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/klauspost/compress/zstd"

	"pentect/bindings"
)

func keyOf(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func compress(coding string, data []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch coding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "bare deflate":
		w, _ = flate.NewWriter(&out, flate.BestSpeed)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	default:
		return data
	}
	_, _ = w.Write(data)
	w.Close()
	return out.Bytes()
}

func TestAnEchoComesBackAsTheStandIn(t *testing.T) {
	for _, http1 := range []bool{false, true} {
		f := start(t, setup{http1: http1, handler: func(w http.ResponseWriter, r *http.Request) {
			key := keyOf(r)
			w.Header().Set("Link", key)
			w.WriteHeader(http.StatusEarlyHints)
			w.Header().Set("Set-Cookie", "s="+key)
			w.Header().Set("X-"+key, "1")
			w.Header().Set("Trailer", "Announced")
			for _, c := range []byte("bad key " + key + ".") {
				_, _ = w.Write([]byte{c})
			}
			w.Header().Set("Announced", key)
			w.Header().Set(http.TrailerPrefix+"Surprise", key)
		}})
		var hint string
		r := f.request("/", "", bearer)
		got := f.do(r.WithContext(httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{
			Got1xxResponse: func(_ int, header textproto.MIMEHeader) error { hint = header.Get("Link"); return nil },
		})))
		all := []string{hint, got.Header.Get("Set-Cookie"), got.body, got.Trailer.Get("Announced"), got.Trailer.Get("Surprise")}
		if want := f.fill("$S|s=$S|bad key $S.|$S|$S"); strings.Join(all, "|") != want {
			t.Errorf("got %q, want %s", all, want)
		}
		if strings.Contains(strings.ToLower(fmt.Sprint(got.Header)), strings.ToLower(string(f.secret.Value))) {
			t.Errorf("a header's name has the value: %v", got.Header)
		}
	}
}

func TestAnEchoInEachEncodingIsOverwrittenAtItsLength(t *testing.T) {
	value := `k/+"<&=` + newToken()
	quoted, _ := json.Marshal(value)
	var wide, escaped []byte
	for _, unit := range utf16.Encode([]rune(value)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
		escaped = fmt.Appendf(escaped, `\u%04x`, unit)
	}
	echoes := map[string]string{
		"percent": url.QueryEscape(value), "percent twice": url.QueryEscape(url.QueryEscape(value)), "HTML": html.EscapeString(value),
		"JSON": string(quoted), "PHP's JSON": strings.ReplaceAll(string(quoted), "/", `\/`), "unicode escapes": string(escaped),
		"hex": hex.EncodeToString([]byte(value)), "UTF-16": string(wide), "cut short": value[:30],
		"base64url": base64.RawURLEncoding.EncodeToString([]byte(value)),
	}
	for _, user := range []string{"", "a:", "ab:", "abc:"} {
		echoes["Basic "+user] = base64.StdEncoding.EncodeToString([]byte(user + value))
	}
	f := start(t, setup{value: value, handler: func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "before %s after", echoes[r.Header.Get("Case")])
	}})
	for name, echo := range echoes {
		got := f.do(f.request("/", "", bearer, "Case: "+name))
		want := "before " + echo + " after"
		if got.ContentLength != int64(len(want)) || !strings.HasPrefix(got.body, "before ") || !strings.HasSuffix(got.body, " after") {
			t.Errorf("%s: the text around the echo has changed: %q", name, got.body)
		}
		for i := 0; i+10 <= len(echo); i++ {
			if strings.Contains(got.body, echo[i:i+10]) {
				t.Errorf("%s: %q is left in %q", name, echo[i:i+10], got.body)
				break
			}
		}
	}
}

func TestAWordIsHiddenOnlyAsAPassword(t *testing.T) {
	f := start(t, setup{value: "postgres", handler: func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "postgres is up\npassword=postgres\n%s\n", r.Header.Get("Authorization"))
	}})
	r := f.request("/", "")
	r.SetBasicAuth("user", f.secret.StandIn)
	if got := f.do(r).body; got != "postgres is up\npassword=AAAAAAAA\nBasic AAAAAAAAAAAAAAAAAAAA\n" {
		t.Errorf("got %q", got)
	}
}

func TestCompressedResponses(t *testing.T) {
	f := start(t, setup{handler: func(w http.ResponseWriter, r *http.Request) {
		coding := r.Header.Get("Coding")
		w.Header().Set("Content-Encoding", strings.TrimPrefix(coding, "bare "))
		if r.URL.Path == "/chunked" {
			_ = http.NewResponseController(w).Flush()
		}
		if r.URL.RawQuery == "empty" {
			return
		}
		_, _ = w.Write(compress(coding, []byte(strings.Repeat("key: "+keyOf(r)+"\n", 3))))
	}})
	for _, coding := range []string{"gzip", "deflate", "bare deflate", "zstd"} {
		for _, path := range []string{"/", "/chunked"} {
			got := f.do(f.request(path, "", bearer, "Coding: "+coding, "Accept-Encoding: br;q=1, gzip, *"))
			if got.body != f.fill(strings.Repeat("key: $S\n", 3)) || got.Header.Get("Content-Encoding") != "" {
				t.Errorf("%s at %s: got %q", coding, path, got.body)
			}
		}
		// A stored object keeps its bytes.
		got := f.do(f.request("/", "", "Coding: "+coding))
		if got.body != string(compress(coding, []byte(strings.Repeat("key: \n", 3)))) || got.Header.Get("Content-Encoding") == "" {
			t.Errorf("%s with no echo was changed", coding)
		}
	}
	if got := f.requests()[0].Header.Get("Accept-Encoding"); got != "gzip,identity" {
		t.Errorf("the server was offered %q", got)
	}
	if got := f.do(f.request("/chunked?empty", "", "Coding: gzip")); got.StatusCode != http.StatusOK {
		t.Errorf("an empty body gave %q", got.body)
	}
	got := f.do(f.request("/", "", bearer, "Coding: br"))
	if got.StatusCode != http.StatusBadGateway || !strings.Contains(got.body, "withheld") || len(f.Summary().Refusals) != 1 {
		t.Errorf("an unreadable response gave %d: %q", got.StatusCode, got.body)
	}
}

func TestADownloadIsExact(t *testing.T) {
	data := make([]byte, 1<<20)
	_, _ = rand.Read(data)
	// Another token of the same vendor, and a pinned value that was never sent, are the download's own business.
	unused := Secret{Label: "UNUSED", StandIn: newToken(), Value: []byte(newToken())}
	data = slices.Concat(data, []byte(base64.StdEncoding.EncodeToString(data)), []byte(" "+newToken()+" "), unused.Value)
	f := start(t, setup{handler: func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(data)))
		w.Header()["Content-Type"] = nil
		_, _ = w.Write(data)
	}})
	check(t, f.Add(unused))
	got := f.do(f.request("/", "", bearer))
	if got.body != string(data) || got.ContentLength != int64(len(data)) || got.Header["Content-Type"] != nil {
		t.Errorf("the download has changed: %d bytes, %v", len(got.body), got.Header)
	}
}

func TestAnEchoThatTricklesInShowsOnlyItsFirstBytes(t *testing.T) {
	e, value, standIn := newEchoes(), newToken(), newToken()
	e.expect([]byte(value), standIn)
	for _, echo := range []string{value, base64.StdEncoding.EncodeToString([]byte(value))} {
		stream := e.newStream()
		var got []byte
		for _, c := range []byte("key: " + echo + "\n") {
			got = append(got, stream.Write([]byte{c})...)
			got = append(got, stream.Pause()...)
		}
		got = append(got, stream.Close()...)
		if bytes.Contains(got, []byte(echo[4:12])) || echo == value && string(got) != "key: "+standIn+"\n" {
			t.Errorf("%s came out as %s", echo, got)
		}
	}
}

func TestABrokenOffResponseFailsAndShowsNoStartOfAnEcho(t *testing.T) {
	f := start(t, setup{http1: true, handler: func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "key: ", keyOf(r)[:14])
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}})
	response, err := f.client.Do(f.request("/", "", bearer))
	check(t, err)
	defer response.Body.Close()
	if got, err := io.ReadAll(response.Body); err == nil || string(got) != "key: " {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnErrorThatQuotesTheServerIsMasked(t *testing.T) {
	f := start(t, setup{http1: true, handler: func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprintf(conn, "%s\r\n\r\n", keyOf(r))
		conn.Close()
	}})
	f.expectNoResponse(f.request("/", "", bearer))
	if notes := f.Summary().Notes; len(notes) != 1 || !strings.Contains(notes[0].Reason, f.secret.StandIn) {
		t.Errorf("notes: %v", notes)
	}
}

func (f *fixture) expectNoResponse(r *http.Request) {
	f.Helper()
	if response, err := f.client.Do(r); err == nil {
		response.Body.Close()
		f.Errorf("%s gave the status %d", r.URL, response.StatusCode)
	}
}

func TestAServerThatIsDownGivesNoResponse(t *testing.T) {
	hangUp := func(*net.TCPConn) {}
	pinned, other := serveTCP(t, hangUp), serveTCP(t, hangUp)
	f := start(t, setup{hosts: []bindings.Host{hostOf(t, pinned)}})
	f.expectNoResponse(f.request("https://"+pinned, "", bearer))
	f.expectNoResponse(f.request("http://"+other, ""))
}

func TestEachEventArrivesWholeBeforeTheNextIsSent(t *testing.T) {
	events := []string{"data: one\n\n", "data: $V\n\n", "data: tok_\n\n", "data: " + strings.Repeat("QUJD", 40) + "\r\n\r\n", "data: {}\n\n"}
	for _, http1 := range []bool{false, true} {
		next := make(chan string)
		f := start(t, setup{http1: http1, handler: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			_ = http.NewResponseController(w).Flush()
			for event := range next {
				fmt.Fprint(w, event)
				_ = http.NewResponseController(w).Flush()
			}
		}})
		response, err := f.client.Do(f.request("/", "", bearer))
		check(t, err)
		for _, event := range events {
			next <- f.fill(event)
			got := make([]byte, len(f.fill(event)))
			_, err := io.ReadFull(response.Body, got)
			if err != nil || string(got) != f.fill(strings.ReplaceAll(event, "$V", "$S")) {
				t.Errorf("got %q, %v for %q", got, err, event)
			}
		}
		close(next)
		response.Body.Close()
	}
}

func grpcMessage(flags byte, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{flags}, uint32(len(payload))), payload...)
}

func TestGRPCStreamsBothWays(t *testing.T) {
	f := start(t, setup{streams: true, handler: func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/grpc")
		w.Header().Set("Grpc-Encoding", "gzip")
		for flags := make([]byte, 1); ; {
			if _, err := io.ReadFull(r.Body, flags); err != nil {
				break
			}
			_, _ = w.Write(grpcMessage(flags[0], compress([]string{"", "gzip"}[flags[0]], []byte("\n\x28"+keyOf(r)))))
			_ = http.NewResponseController(w).Flush()
		}
		w.Header().Set(http.TrailerPrefix+"Grpc-Message", "bad key "+keyOf(r))
	}})
	body, send := io.Pipe()
	r := f.request("/", "", bearer, "Content-Type: application/grpc", "Te: trailers")
	r.Body, r.GetBody, r.ContentLength = body, nil, -1
	go func() { _, _ = send.Write([]byte{0}) }()
	response, err := f.client.Do(r)
	check(t, err)
	defer response.Body.Close()
	want := grpcMessage(0, []byte("\n\x28"+f.secret.StandIn))
	for _, then := range []func(){func() { _, _ = send.Write([]byte{1}) }, func() { send.Close() }} {
		got := make([]byte, len(want))
		if _, err := io.ReadFull(response.Body, got); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("got %q, %v", got, err)
		}
		then()
	}
	_, err = io.ReadAll(response.Body)
	if err != nil || response.Trailer.Get("Grpc-Message") != f.fill("bad key $S") || f.last().Header.Get("Te") != "trailers" {
		t.Errorf("%v, trailers %v", err, response.Trailer)
	}
}

func TestWebSocketMessagesAreMaskedAcrossFragments(t *testing.T) {
	const text, ping = 1, 9
	long := strings.Repeat("x ", 40_000)
	f := start(t, setup{handler: func(w http.ResponseWriter, r *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		key := keyOf(r)
		fmt.Fprintf(conn, "HTTP/1.1 101 %s\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Protocol: %[1]s\r\n\r\n", key)
		line, _ := buffered.ReadString('\n')
		_, _ = conn.Write(slices.Concat(frame(text, []byte(line+key[:9])), frame(frameFinal|ping, []byte(key)),
			frame(frameFinal, []byte(key[9:])), frame(frameFinal|text, []byte(long+key))))
	}})
	r := f.request("/", "", bearer, "Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Extensions: permessage-deflate")
	r.Method = http.MethodGet
	response, err := f.client.Do(r)
	check(t, err)
	defer response.Body.Close()
	fmt.Fprintln(response.Body.(io.Writer), "hello")
	got, _ := io.ReadAll(bufio.NewReader(response.Body))
	want := slices.Concat(frame(frameFinal|ping, []byte(f.fill("$S"))), frame(frameFinal|text, []byte(f.fill("hello\n$S"))),
		frame(frameFinal|text, []byte(f.fill(long+"$S"))))
	if !bytes.Equal(got, want) || response.Header.Get("Sec-WebSocket-Protocol") != f.secret.StandIn {
		t.Errorf("got %.200q, %v", got, response.Header)
	}
	if response.Status != "101 Switching Protocols" || f.last().Header.Get("Sec-WebSocket-Extensions") != "" {
		t.Errorf("status %q; the server got %v", response.Status, f.last().Header)
	}
}

func TestAChangedResponseIsReported(t *testing.T) {
	account := "1" + rand.Text()[:15]
	value := "sk_live_5" + account + strings.Repeat(newToken()[4:], 3)
	login := base64.StdEncoding.EncodeToString([]byte(value + ":"))
	for _, c := range []struct {
		body   string
		status int
		want   Kind
	}{
		{"acct_" + account + " pk_live_5" + account + newToken()[4:], http.StatusOK, ""},
		{"next?key=" + value, http.StatusOK, Echoed},
		{"Basic " + login, http.StatusOK, Echoed},
		{hex.EncodeToString([]byte(value)), http.StatusOK, Damaged},
		{value[40:60] + " " + value[50:70], http.StatusOK, Damaged},
		{"bad key " + value[40:60], http.StatusUnauthorized, ""},
	} {
		f := start(t, setup{value: value, handler: func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}})
		r := f.request("/", "")
		r.SetBasicAuth(f.secret.StandIn, "")
		got, summary := f.do(r), f.Summary()
		var kinds Kind
		for _, e := range slices.Concat(summary.Refusals, summary.Notes) {
			kinds += e.Kind
		}
		isPublic := c.want == "" && c.status == http.StatusOK
		if kinds != c.want || (got.body == c.body) != isPublic || (len(summary.Refusals) > 0) != (c.want == Damaged) {
			t.Errorf("%s came as %s, with %q", c.body, got.body, kinds)
		}
		if strings.HasPrefix(c.body, "Basic ") && got.body != r.Header.Get("Authorization") {
			t.Errorf("the login came back as %s", got.body)
		}
	}
}
