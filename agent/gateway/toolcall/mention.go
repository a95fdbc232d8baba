package toolcall

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unicode"

	"pentect/agent/gateway/jsondoc"
	"pentect/bindings"
	"pentect/broker/detect"
	"pentect/project/publish"
)

// isUse reports whether a field of a tool that writes no file needs the values of its handles. Anywhere else a handle
// is a mention: the model takes it for a redaction, as in "Bearer HANDLE (token redacted)".
func (f *field) isUse(k kind) bool {
	switch text := bytes.TrimSpace(f.text); {
	case k == keeps, k == web, f.name == "", isSentence(text):
		return false
	case f.parent() == "files": // a gist's, where the field's name is that of a file such as token.txt
		return false
	case detect.SecretField([]byte(f.name)):
		return true
	case isFreeText(f.name):
		return false
	case holdsCredentials(f.name):
		return true
	case k == lookup:
		return false
	case holdsCredentials(f.parent()):
		return true
	case slices.ContainsFunc(f.parents, isFreeText):
		return false
	default:
		_, size := bindings.HandleAt(text)
		return size == len(text) || roleOf(f.name) == pathField || isURLWithCredentials(text)
	}
}

// parent returns the name of the nearest member around the field, or "".
func (f *field) parent() string {
	if len(f.parents) == 0 {
		return ""
	}
	return f.parents[len(f.parents)-1]
}

// isSentence reports whether a handle is one word among several, as in "Chrome, with HANDLE (redacted)". That is how
// a bug report's field for the environment reads. "Bearer HANDLE" and "user=a password=HANDLE" are no sentences.
func isSentence(text []byte) bool {
	plain, handles := 0, 0
	for word := range bytes.FieldsSeq(text) {
		word = bytes.Trim(word, "`(),.")
		if _, size := bindings.HandleAt(word); size > 0 && size == len(word) {
			handles++
		} else if len(word) > 0 && len(bytes.TrimFunc(word, unicode.IsLetter)) == 0 {
			plain++
		}
	}
	return handles > 0 && plain > 1
}

func holdsCredentials(field string) bool {
	return wordsOf(field).has("AUTH", "AUTHORIZATION", "COOKIE", "COOKIES", "CREDENTIAL", "CREDENTIALS", "SECRETS", "DSN",
		"HEADER", "HEADERS", "ENV", "ENVIRONMENT") || bindings.Label(field) == "CONNECTION_STRING"
}

// isFreeText adds to the fields that get published those that are searched for, and a chat message's parts.
func isFreeText(field string) bool {
	return publish.IsFreeText(field) || roleOf(field) == remarkField ||
		wordsOf(field).has("Q", "QUERY", "QUERIES", "SEARCH", "TERM", "TERMS", "KEYWORD", "KEYWORDS", "BLOCKS", "ATTACHMENTS", "EMBEDS")
}

// isURLWithCredentials reports whether text is one URL with its handles before the query, or in parameters such as token.
func isURLWithCredentials(text []byte) bool {
	if !bytes.Contains(text, []byte("://")) || bytes.ContainsAny(text, " \t\n") {
		return false
	}
	_, query, _ := bytes.Cut(text, []byte("?"))
	for parameter := range bytes.SplitSeq(query, []byte("&")) {
		name, _, _ := bytes.Cut(parameter, []byte("="))
		if hasHandle(parameter) && !detect.SecretField(name) && !wordsOf(string(name)).has("KEY", "SIG", "SIGNATURE", "AUTH") {
			return false
		}
	}
	return true
}

// isAllowed reports whether the user has let each of text's values go to any field of the tool.
func (r *Rewriter) isAllowed(tool string, text []byte) (bool, error) {
	for _, h := range handlesIn(text) {
		if allowed, err := r.Store.IsAllowed(h, publish.ToolName(tool)); err != nil || !allowed {
			return false, err
		}
	}
	return true, nil
}

func handlesIn(text []byte) (handles []bindings.Handle) {
	seen := map[bindings.Handle]bool{}
	for match := range bindings.FindHandles(text) {
		if !seen[match.Handle] {
			seen[match.Handle], handles = true, append(handles, match.Handle)
		}
	}
	return handles
}

// checkPublishing stops a change that would put a value where it gets published.
func (r *Rewriter) checkPublishing(c change) error {
	var written []bindings.Handle
	if c.movedTo != "" {
		// The file takes along the values that it has, also those on lines that the patch leaves alone.
		kept, err := r.Store.Hide(c.existing)
		if err != nil {
			return err
		}
		c.absolute, c.added = r.read(change{path: c.movedTo}).absolute, slices.Concat(c.added, kept)
	}
	for _, h := range handlesIn(c.added) {
		stays, err := r.standsIn([]change{c}, h)
		if err != nil {
			return err
		}
		if !stays {
			written = append(written, h)
		}
	}
	switch {
	case len(written) == 0:
		return nil
	case c.path == "":
		return errors.New("it is not clear which file this writes; write the patch as one text that names its file")
	}
	drafted := slices.DeleteFunc(c.drafted(), func(h bindings.Handle) bool { return !slices.Contains(written, h) })
	if len(drafted) > 0 {
		if err := r.Store.CheckDraft(c.absolute, drafted); err != nil {
			return err
		}
	}
	return r.Store.CheckFile(c.absolute, written)
}

// checkNamedFiles judges a tool that is no editor, but gets a value beside the name of a file, as set_config{file, value}
// does. A credential is taken for the tool's own, as in deploy{file, token}, unless the tool's name says that it sets something.
func (r *Rewriter) checkNamedFiles(tool string, fields []*field) error {
	sets := wordsOf(tool).has("SET", "PUT", "ADD", "APPEND", "INSERT", "UPDATE", "UPSERT", "MODIFY", "SAVE", "STORE", "CONFIGURE")
	var given []byte
	for _, f := range fields {
		isCredential := detect.SecretField([]byte(f.name)) || holdsCredentials(f.name) || holdsCredentials(f.parent())
		if role := roleOf(f.name); role != pathField && role != commandField && f.isUse(general) && (sets || !isCredential) {
			given = append(given, f.text...)
		}
	}
	if allowed, err := r.isAllowed(tool, given); allowed || err != nil {
		return err
	}
	for _, f := range fields {
		if roleOf(f.name) != pathField && !wordsOf(f.name).endsWith("FILE", "PATH") || len(f.text) == 0 {
			continue
		}
		c := r.read(change{path: string(f.text)})
		_, noFolder := os.Stat(filepath.Dir(c.absolute))
		mayBeNew := wordsOf(f.name).has("FILE", "FILENAME", "FILEPATH") || filepath.Ext(c.path) != "" && noFolder == nil
		if c.existing == nil && !c.tooLarge && (!mayBeNew || wordsOf(tool).isSecretStore()) {
			continue // a path in an API or a secret store
		}
		if err := r.Store.CheckFile(c.absolute, handlesIn(given)); err != nil {
			return err
		}
	}
	return nil
}

// drafted returns the handles that stand among the words of a message, which `curl -d @FILE` or `gh --body-file` may send.
func (c change) drafted() (handles []bindings.Handle) {
	extension := filepath.Ext(c.path)
	isScript := bytes.HasPrefix(c.added, []byte("#!")) || bytes.HasPrefix(c.existing, []byte("#!"))
	isText := (extension == "" || extension == ".txt") && !isScript && !wordsOf(filepath.Base(c.path)).has("NETRC", "AUTHINFO")
	for line := range bytes.Lines(c.added) {
		isProse, at := isText && isSentence(line), 0
		for match := range bindings.FindHandles(line) {
			if isProse || publish.EndsInDraft(string(line[at:match.Start])) {
				handles = append(handles, match.Handle)
			}
			at = match.End
		}
	}
	return handles
}

// isRemote reports whether the file that a call names is on a server, whatever this machine has under that name.
func isRemote(tool string, root jsondoc.Value) bool {
	for key := range root.Members() {
		switch bindings.Label(key.Str()) {
		case "REPO", "REPO_NAME", "REPO_ID", "REPOSITORY", "REPOSITORY_NAME", "REPOSITORY_ID", "BRANCH", "BRANCH_NAME", "PROJECT_ID", "BUCKET":
			return true
		}
	}
	return wordsOf(tool).has("UPLOAD", "GIST", "GITHUB", "GITLAB", "GITEA", "BITBUCKET", "DRIVE", "GDRIVE", "ONEDRIVE", "DROPBOX",
		"SHAREPOINT", "SLACK", "NOTION", "CONFLUENCE", "WIKI")
}

// checkUnseenFile stops a handle in the content of a file that cannot be looked at, unless the user has allowed the tool.
// The value might be published, and the handle might replace it.
func (r *Rewriter) checkUnseenFile(tool string, k kind, where string, fields []*field) error {
	for _, f := range fields {
		role := roleOf(f.name)
		mayBeContent := k == editor && role == otherField && f.isContent() && !detect.SecretField([]byte(f.name))
		if role != wholeField && role != newTextField && !mayBeContent {
			continue
		}
		allowed, err := r.isAllowed(tool, f.text)
		if err != nil {
			return err
		}
		if !allowed {
			return fmt.Errorf("this would put a secret in %s; send it with the plain name, not the handle. "+
				"If the value must be there, ask the user to run: %s", where, r.allowTool(handlesIn(f.text)[0], tool))
		}
	}
	return nil
}

func (r *Rewriter) allowTool(h bindings.Handle, tool string) string {
	return publish.AllowCommand(r.Session, h.String(), "--tool", publish.ToolName(tool))
}

// Note returns what to tell the model about a call as the client got it, in which a handle has stayed. It is "" if
// none has, or if that is what the tool expects. It depends on the call alone, so that a resumed conversation reads the same.
func (r *Rewriter) Note(call Call) string {
	if k := kindOf(call.Tool); k == keeps || !hasHandle(unescapeBrackets(call.Input)) {
		return ""
	}
	root, fields, _ := split(call)
	k := call.kind(root, fields)
	if k == script {
		return r.noteOnScript(call.Input)
	}
	if k == editor && len(fieldsWith(fields, pathField)) > 0 {
		return ""
	}
	for _, f := range fields {
		if role := roleOf(f.name); role != commandField && f.name != "script" && !holdsPatch(k, f) {
			if note := r.noteOn(call.Tool, k, f); note != "" {
				return note
			}
		}
	}
	return ""
}

func (r *Rewriter) noteOnScript(src []byte) string {
	literals, _ := scanScript(src)
	for _, l := range literals {
		if k := kindOf(l.tool); l.tool != "" && k != editor && roleOf(l.field) != commandField {
			if note := r.noteOn(l.tool, k, l.asField(src[l.start:l.end])); note != "" {
				return note
			}
		}
	}
	return ""
}

func (r *Rewriter) noteOn(tool string, k kind, f *field) string {
	const stayed = "[Pentect: %s went to this tool as it is written, not as its value. That is right for a mention. "
	handles := handlesIn(f.text)
	switch {
	case len(handles) == 0 || f.isUse(k):
	case k == web:
		return fmt.Sprintf(stayed+"A request that needs the value can be made with curl.]", handles[0])
	case k == general, k == lookup, k == editor:
		return fmt.Sprintf(stayed+"If the tool needs the value, give the handle in a field for a credential, or ask the user to run: %s]",
			handles[0], r.allowTool(handles[0], tool))
	}
	return ""
}

// refuseSearch stops a search for a value, since a client gives the pattern to a program as an argument.
func (r *Rewriter) refuseSearch(f *field) error {
	for _, h := range handlesIn(f.text) {
		state, err := r.Store.Check(h)
		if err != nil {
			return err
		}
		if state.Live {
			return fmt.Errorf("this tool cannot search for a handle's value, and would find nothing; "+
				"run the shell command `grep -rnF --exclude-dir=.git -e '%s' .`", h)
		}
	}
	return nil
}
