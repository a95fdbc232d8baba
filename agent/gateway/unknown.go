package gateway

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"pentect/agent/gateway/jsondoc"
	"pentect/internal/config"
)

// longestValue is where base64 is likelier to be a file than a value that happens to decode.
const longestValue = 256

// unknown walks a kind of block that its format has no rule for. Providers add them all the time, so one is masked and
// passed if the provider made it or if it is only text. Any other may carry a file, and blocks the request.
func (w *walker) unknown(what, kind string, v jsondoc.Value) {
	switch {
	case w.authored && !w.supplied:
		w.provided(v)
	case w.config.UnknownFormats == config.UnknownIgnore, !mayHideFile(kind, v):
		w.object(v, nil)
	default:
		w.fail(w.unknownFormat(what, kind))
	}
}

// itemKindID is what the session trusts once the provider has sent an item of this kind. Items have no role to tell that by.
func itemKindID(kind string) string { return "item of type " + kind }

// mayHideFile reports whether v, which stands under name, has a link, a file's id or type, or encoded bytes.
func mayHideFile(name string, v jsondoc.Value) bool { return findsFile(name, v, false) }

// findsFile is mayHideFile. With citing, a link only says where a text is from, unless it is one to media, as in
// {"image_url": URL} and {"type": "image", "url": URL}.
func findsFile(name string, v jsondoc.Value, citing bool) bool {
	citing = citing && !namesMedia(name) && !namesMedia(v.Get("type", "mime_type", "mimeType", "media_type").Str())
	switch v.Kind() {
	case jsondoc.String:
		return !v.Empty() && !isOpaqueText(name) && (pointsToFile(name) && !citing || isDataURL(v) || looksEncoded(v.Text()))
	case jsondoc.Array:
		if v.First().Kind() == jsondoc.Number && len(v.Raw()) > longestValue {
			return true // how JavaScript writes a buffer
		}
		for element := range v.Elements() {
			if findsFile(name, element, citing) {
				return true
			}
		}
	case jsondoc.Object:
		for key, member := range v.Members() {
			if findsFile(key.Str(), member, citing) {
				return true
			}
		}
	default:
	}
	return false
}

func namesMedia(name string) bool {
	return slices.ContainsFunc([]string{"image", "video", "audio", "file", "pdf"},
		func(media string) bool { return strings.Contains(strings.ToLower(name), media) })
}

func pointsToFile(name string) bool {
	name = strings.ToLower(camel(name))
	return name == "fileid" || slices.ContainsFunc([]string{"url", "uri", "mimetype", "mediatype"},
		func(end string) bool { return strings.HasSuffix(name, end) })
}

// isOpaqueText reports whether a member with this name is the provider's own ciphertext, however long it is.
func isOpaqueText(name string) bool { return name != "file_id" && isOpaque(name) }

func looksEncoded(text []byte) bool {
	return len(text) > longestValue && !bytes.ContainsFunc(text, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune("+/-_=\r\n", c)
	})
}

// textFormat is for requests that are text and settings, such as those for embeddings.
func textFormat() *format { return &format{name: "text", walk: walkText} }

func walkText(w *walker, member string, v jsondoc.Value) {
	isInput := slices.Contains([]string{"input", "prompt", "query", "documents"}, member)
	switch {
	case member == "messages":
		walkChat(w, member, v)
	case w.config.UnknownFormats == config.UnknownIgnore:
		w.member(member, v)
	case isInput && v.First().Kind() == jsondoc.Number:
		w.fail(refuse(http.StatusBadRequest, "blocked a request whose input is token numbers, which cannot be inspected for secrets",
			"send text; for LangChain's OpenAIEmbeddings that is check_embedding_ctx_length=False"))
	case isInput && v.Get("type").Present():
		w.content(func() { w.chatPart(v) })
	case isInput && v.Kind() == jsondoc.String, slices.Contains([]string{"url", "file_id", "metadata", "attributes"}, member),
		member == "mimeType", member == "file" && v.Kind() == jsondoc.Object: // what Gemini is told before an upload
		w.member(member, v)
	case findsFile(member, v, member == "documents"):
		w.fail(w.unknownFormat("file in", member))
	default:
		w.member(member, v)
	}
}
