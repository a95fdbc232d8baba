package provider

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"
)

// Request is what a client sent.
type Request struct {
	Method, Path string
	Header       http.Header
	Body         []byte // decompressed
	Text         string // every string in Body, unescaped, one a line
	Result       string // the same for the last tool result
	Turn         bool   // it offers tools, and so belongs to the conversation
	stream       bool
}

// envelope has the top-level fields of all four formats.
type envelope struct {
	Stream   bool              `json:"stream"`
	Tools    []json.RawMessage `json:"tools"`
	Messages []item            `json:"messages"`
	Input    []item            `json:"input"`
	Contents []item            `json:"contents"`
	Wrapped  *envelope         `json:"request"` // Code Assist
}

// item is a message, a content block or a part.
type item struct {
	Type             string          `json:"type"`
	Role             string          `json:"role"`
	Content          json.RawMessage `json:"content"`
	Output           json.RawMessage `json:"output"`
	Parts            []item          `json:"parts"`
	FunctionResponse json.RawMessage `json:"functionResponse"`
}

func readRequest(r *http.Request) (Request, error) {
	body, err := readBody(r)
	if err != nil {
		return Request{}, err
	}
	var fields envelope
	_ = json.Unmarshal(body, &fields) // a field of another shape is left empty
	if fields.Wrapped != nil {
		fields = *fields.Wrapped
	}
	offersTools := len(fields.Tools) > 0 ||
		slices.ContainsFunc(fields.Input, func(i item) bool { return i.Type == "additional_tools" })
	return Request{
		Method: r.Method,
		Path:   r.URL.RequestURI(),
		Header: r.Header,
		Body:   body,
		Text:   stringsIn(body),
		Result: stringsIn(lastResult(slices.Concat(fields.Messages, fields.Input, fields.Contents))),
		Turn:   offersTools && !strings.Contains(r.URL.Path, "count"),
		stream: fields.Stream || strings.Contains(r.URL.Path, ":stream"),
	}, nil
}

func readBody(r *http.Request) ([]byte, error) {
	switch r.Header.Get("Content-Encoding") {
	case "gzip":
		plain, err := gzip.NewReader(r.Body)
		if err != nil {
			return nil, err
		}
		return io.ReadAll(plain)
	case "zstd":
		plain, err := zstd.NewReader(r.Body)
		if err != nil {
			return nil, err
		}
		defer plain.Close()
		return io.ReadAll(plain)
	}
	return io.ReadAll(r.Body)
}

func lastResult(items []item) json.RawMessage {
	for _, it := range slices.Backward(items) {
		switch {
		case it.Type == "tool_result", it.Role == "tool":
			return it.Content
		case it.Output != nil:
			return it.Output
		case it.FunctionResponse != nil:
			return it.FunctionResponse
		}
		var blocks []item
		_ = json.Unmarshal(it.Content, &blocks) // content may be a plain string
		if result := lastResult(append(blocks, it.Parts...)); result != nil {
			return result
		}
	}
	return nil
}

func stringsIn(document []byte) string {
	var text strings.Builder
	decoder := jsontext.NewDecoder(bytes.NewReader(document))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return text.String()
		}
		if token.Kind() == '"' {
			text.WriteString(token.String() + "\n")
		}
	}
}
