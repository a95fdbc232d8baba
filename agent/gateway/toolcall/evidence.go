package toolcall

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode"

	"pentect/agent/gateway/jsondoc"
)

// kind judges a call by its tool's name. Where that says little, the tool's description and the input decide.
func (c Call) kind(root jsondoc.Value, fields []*field) kind {
	k, purpose := kindOf(c.Tool), firstSentence(c.Description)
	switch {
	case c.Freeform && (c.Tool == "js_repl" || c.Tool == "exec" && !purpose.runsCommands()):
		return script
	case k == editor && writesToSecretStore(wordsOf(c.Tool), root):
		return general
	case k != general && k != lookup:
		return k
	case purpose.runsCommands(), isShell(root.Get("language", "interpreter").Str()):
		return shell
	case purpose.readsTheWeb():
		return web
	case wordsOf(c.Tool).has("RUN", "EXEC", "EXECUTE", "SYSTEM", "SPAWN", "LAUNCH", "PROCESS", "SUBPROCESS", "CLI", "SSH", "CONSOLE") &&
		(root.Get("program", "executable", "binary").Present() || slices.ContainsFunc(fields, startsCommand)):
		return shell
	case slices.ContainsFunc(fields, isWebAddress) && (k == lookup || !wordsOf(c.Tool).isMCP() && !slices.ContainsFunc(fields, isPayload)):
		return web
	}
	return k
}

// writesToSecretStore tells Vault's write{path: "secret/app"} from that of a vault of notes, which has an extension or a text.
func writesToSecretStore(tool words, input jsondoc.Value) bool {
	target := input.Get("path").Str()
	mayBeFile := target == "" || path.Ext(target) != "" || strings.ContainsAny(target[:1], "/.~")
	hasText := input.Get("content", "contents", "text").Kind() == jsondoc.String
	return tool.isSecretStore() && tool.endsWith("WRITE") && !mayBeFile && !hasText
}

// firstSentence is what a description says that the tool does. The rest often names other tools.
func firstSentence(description string) words {
	sentence, _, _ := strings.Cut(strings.TrimSpace(description), "\n")
	sentence, _, _ = strings.Cut(sentence, ". ")
	return strings.FieldsFunc(strings.ToUpper(sentence), func(r rune) bool { return !unicode.IsLetter(r) })
}

func (w words) runsCommands() bool {
	return w.has("RUN", "RUNS", "EXECUTE", "EXECUTES", "EXEC", "INVOKE", "INVOKES", "SPAWN", "SPAWNS", "EVALUATE", "EVALUATES") &&
		w.has("SHELL", "BASH", "SH", "ZSH", "POWERSHELL", "TERMINAL", "SUBPROCESS", "COMMAND", "COMMANDS", "CLI") &&
		!w.has("JAVASCRIPT", "SQL", "DATABASE", "QUERY")
}

func (w words) readsTheWeb() bool {
	reads := func(word string) bool {
		return words{strings.TrimSuffix(word, "S")}.has("FETCH", "FETCHE", "SEARCH", "SEARCHE", "DOWNLOAD", "RETRIEVE", "BROWSE",
			"VISIT", "SCRAPE", "CRAWL", "NAVIGATE", "OPEN", "READ", "GET", "LOAD", "LOOK", "QUERY", "QUERIE")
	}
	return slices.ContainsFunc(w, reads) && w.has("WEB", "WEBPAGE", "WEBSITE", "INTERNET", "ONLINE", "URL", "URLS") && !w.has("DATABASE", "API")
}

// startsCommand reports whether a field starts as commands that take a secret often do.
func startsCommand(f *field) bool {
	program, _, _ := bytes.Cut(bytes.TrimSpace(f.text), []byte(" "))
	return roleOf(f.name) != remarkField && (bytes.HasPrefix(program, []byte("./")) || isShell(string(program)) ||
		slices.Contains([]string{
			"curl", "wget", "git", "gh", "ssh", "sshpass", "docker", "kubectl", "helm", "aws", "gcloud", "az", "terraform", "npm", "npx", "pip",
			"python", "python3", "node", "psql", "mysql", "redis-cli", "echo", "printf", "export", "env", "sudo", "cd", "cat", "make",
		}, string(program)))
}

// isWebAddress reports whether a field is the address that a tool is to visit.
func isWebAddress(f *field) bool {
	scheme, _, _ := bytes.Cut(f.text, []byte("://"))
	return roleOf(f.name) == addressField && (bytes.EqualFold(scheme, []byte("http")) || bytes.EqualFold(scheme, []byte("https")))
}

// isPayload reports whether a field has a handle outside an address, as the header or body of a call to an API does.
func isPayload(f *field) bool { return roleOf(f.name) != addressField && hasHandle(f.text) }
