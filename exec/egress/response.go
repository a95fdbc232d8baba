package egress

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"pentect/internal/decompress"
)

// maxCheckedBody is the largest compressed body that is checked first, so that it can be passed on as it came.
const maxCheckedBody = 8 << 20

var errUnreadable = errors.New("the response cannot be checked for the secret, so it was withheld")

// askForReadable keeps a server from compressing in a way that the proxy cannot undo.
func askForReadable(header http.Header) {
	header.Del("Sec-Websocket-Extensions")
	for _, name := range []string{"Accept-Encoding", "Grpc-Accept-Encoding", "Connect-Accept-Encoding"} {
		offered := listOf(header, name)
		readable := slices.DeleteFunc(slices.Clone(offered), func(offer string) bool {
			coding, _, _ := strings.Cut(offer, ";")
			return !decompress.Knows(strings.TrimSpace(coding))
		})
		if len(readable) < len(offered) {
			header.Set(name, strings.Join(append(readable, "identity"), ","))
		}
	}
}

// listOf returns the items of a header that is a list, in lower case.
func listOf(header http.Header, name string) (items []string) {
	for _, value := range header[name] {
		for item := range strings.SplitSeq(value, ",") {
			items = append(items, strings.ToLower(strings.TrimSpace(item)))
		}
	}
	return items
}

// maskResponse returns the response for the client.
func (e *echoes) maskResponse(from *http.Response) (*http.Response, error) {
	// The transport writes trailers into the original.
	to := *from
	to.Status, to.Trailer = "", from.Trailer.Clone()
	body, err := e.maskBody(&to)
	if err != nil {
		return nil, err
	}
	e.maskHeader(to.Header)
	e.maskHeader(to.Trailer)
	masked := &pieces{Closer: from.Body, next: func() ([]byte, error) {
		piece, err := body()
		if errors.Is(err, io.EOF) {
			to.Trailer = from.Trailer.Clone()
			e.maskHeader(to.Trailer)
		}
		return piece, err
	}}
	to.Body = masked
	if server, ok := from.Body.(io.Writer); ok && from.StatusCode == http.StatusSwitchingProtocols {
		to.Body = upgraded{masked, server}
	}
	return &to, nil
}

type upgraded struct {
	io.ReadCloser
	io.Writer
}

// maskBody chooses how to read a body, and corrects r's header if that undoes a compression.
func (e *echoes) maskBody(r *http.Response) (nextPiece, error) {
	if r.StatusCode == http.StatusSwitchingProtocols {
		if r.Header.Get("Sec-Websocket-Extensions") != "" {
			return nil, fmt.Errorf("%w: it uses a WebSocket extension", errUnreadable)
		}
		if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
			return e.maskWebSocket(r.Body), nil
		}
		return e.maskStream(r.Body, true), nil
	}
	body, err := e.decoded(r)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreadable, err)
	}
	mediaType := mediaTypeOf(r.Header)
	isGRPC := strings.HasPrefix(mediaType, "application/grpc") && !strings.HasPrefix(mediaType, "application/grpc-web-text")
	if isGRPC || strings.HasPrefix(mediaType, "application/connect+") {
		coding := r.Header.Get("Grpc-Encoding") + r.Header.Get("Connect-Content-Encoding")
		if coding != "" {
			dropLength(r)
		}
		return e.maskGRPC(body, coding), nil
	}
	return e.maskStream(body, r.ContentLength < 0), nil
}

// decoded returns r's body in a form in which echoes show. A compressed body that has none stays as it is where that
// can be known in advance, since a client that downloads a stored object expects its very bytes.
func (e *echoes) decoded(r *http.Response) (io.Reader, error) {
	codings := slices.DeleteFunc(listOf(r.Header, "Content-Encoding"), func(coding string) bool {
		// S3 repeats aws-chunked, and some servers put a character set here.
		return slices.Contains([]string{"", "identity", "none", "aws-chunked", "utf-8", "binary"}, coding)
	})
	hasNoBody := r.ContentLength == 0 || r.Request.Method == http.MethodHead ||
		r.StatusCode == http.StatusNoContent || r.StatusCode == http.StatusNotModified
	if len(codings) == 0 || hasNoBody {
		return r.Body, nil
	}
	// A large body or a range that is compressed unasked is a stored file, and as opaque as any archive.
	wasAsked := strings.Contains(strings.ToLower(r.Request.Header.Get("Accept-Encoding")), codings[0])
	isRange := r.StatusCode == http.StatusPartialContent
	if !wasAsked && (isRange || r.ContentLength > maxCheckedBody) {
		return r.Body, nil
	}
	body := io.Reader(r.Body)
	if 0 < r.ContentLength && r.ContentLength <= maxCheckedBody {
		var compressed []byte
		compressed, body, _ = readUpTo(r.Body, r.ContentLength)
		isClean, err := e.isClean(compressed, codings)
		if isClean || err != nil {
			return body, err
		}
	}
	r.Header.Del("Content-Encoding")
	dropLength(r)
	plain, err := decompress.NewReader(body, codings...)
	if errors.Is(err, io.EOF) {
		return http.NoBody, nil // it turned out to be empty
	}
	return plain, err
}

func dropLength(r *http.Response) {
	r.Header.Del("Content-Length")
	r.ContentLength = -1
}

// isClean reports whether compressed data has no echo.
func (e *echoes) isClean(compressed []byte, codings []string) (bool, error) {
	plain, err := decompress.NewReader(bytes.NewReader(compressed), codings...)
	if err != nil {
		return false, err
	}
	isClean := true
	stream := e.reportingTo(func(bool) { isClean = false }).newStream()
	_, err = io.Copy(writerFunc(func(p []byte) { stream.Write(p) }), plain)
	stream.Close()
	e.streams.Put(stream)
	return isClean, err
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}
