package toolcall

import (
	"slices"
	"strings"

	"pentect/bindings"
)

// kind says what may happen to the handles in a tool's input.
type kind uint8

const (
	general  kind = iota // restored where a handle is a use and no mention
	keeps                // the agent's own, such as a plan: never restored
	web                  // a search or a fetch: never restored
	lookup               // an MCP server's own fetch or search: only its credentials are restored
	pathOnly             // a local search: its pattern would reach an argument list
	editor               // restored, and guarded against losing a value
	patcher              // an editor whose input is a patch
	shell                // never restored; runs through Pentect
	terminal             // types into a program that is already running
	script               // JavaScript that calls other tools
)

// words are those of a name or a sentence, in capitals.
type words []string

func wordsOf(name string) words {
	return strings.FieldsFunc(bindings.Label(name), func(r rune) bool { return r == '_' })
}

func (w words) has(wanted ...string) bool {
	return slices.ContainsFunc(w, func(word string) bool { return slices.Contains(wanted, word) })
}

func (w words) endsWith(wanted ...string) bool { return w[max(0, len(w)-1):].has(wanted...) }

func (w words) isSecretStore() bool { return w.has("VAULT", "OPENBAO", "KV", "SECRET", "SECRETS") }

func (w words) isMCP() bool { return len(w) > 0 && w[0] == "MCP" }

// kindOf judges a tool by its name.
func kindOf(name string) kind {
	words := wordsOf(name)
	tool, has := strings.Join(words, "_"), words.has
	switch tool {
	case "TASK", "AGENT", "SKILL", "QUESTION", "TASK_CREATE", "TASK_UPDATE", "SEND_MESSAGE", "ASK_USER", "ASK_USER_QUESTION",
		"EXIT_PLAN_MODE", "ENTER_PLAN_MODE", "UPDATE_PLAN", "REQUEST_USER_INPUT", "SEND_INPUT", "SAVE_MEMORY", "MEMORY", "THINK",
		"STRUCTURED_OUTPUT", "CRON_CREATE", "WORKFLOW", "FOLLOWUP_TASK", "CODEBASE_INVESTIGATOR", "COMPLETE_TASK", "UPDATE_TOPIC",
		"SCHEDULE_WAKEUP", "REPORT_FINDINGS", "SLASH_COMMAND", "REQUEST_USER_INPUT_ASYNC", "SEND_MESSAGE_TO_USER_ASYNC":
		return keeps
	case "GREP", "GLOB", "GREP_SEARCH", "GREP_FILES", "SEARCH_FILE_CONTENT", "SEARCH_FILES", "SEARCH_CODEBASE", "RG", "RIPGREP":
		return pathOnly
	}
	switch {
	case isOwn(words), words[0] == "COLLABORATION":
		return keeps
	case has("STDIN", "KEYSTROKES"), has("TMUX", "TERMINAL", "PROCESS", "SHELL") && has("SEND", "INPUT", "INTERACT", "WRITE", "TYPE"):
		return terminal
	case has("BASH", "SHELL", "SH", "ZSH", "POWERSHELL", "PWSH", "TERMINAL", "COMMAND", "CMD"), tool == "MONITOR", tool == "EXEC":
		return shell
	case has("PATCH") && (len(words) == 1 || has("APPLY", "FILE")):
		return patcher
	case has("WRITE", "EDIT", "EDITOR", "REPLACE", "MULTIEDIT", "WRITEFILE") && !has("TODO", "TODOS") && words[len(words)-1] != "SECRET",
		has("FILE", "LINES", "JSON", "YAML") && has("CREATE", "SAVE", "UPDATE", "APPEND", "INSERT"):
		return editor
	case has("WEBFETCH", "WEBSEARCH", "CODESEARCH", "BROWSE", "NAVIGATE", "SCRAPE", "CRAWL"), tool == "GOOGLE", tool == "BROWSER",
		has("URL", "WEBPAGE", "WEBSITE", "WEB", "INTERNET", "HTTP") &&
			has("FETCH", "SEARCH", "OPEN", "READ", "GET", "VISIT", "RUN", "LOAD", "DOWNLOAD", "LOOKUP", "QUERY"):
		return web
	case has("FETCH", "SEARCH") && words.isMCP():
		return lookup
	case has("FETCH", "SEARCH"):
		return web
	case has("TODO", "TODOS", "TODOWRITE", "SUBAGENT", "AGENT") && !words.isMCP():
		return keeps
	}
	return general
}

// isOwn reports whether the words name a tool of Pentect's MCP server, which takes handles as they are.
func isOwn(words words) bool {
	return words[0] == "PENTECT" || len(words) > 1 && words.isMCP() && words[1] == "PENTECT"
}

// isWrapped reports whether a launcher's wrapper or hook sees this tool's commands.
func isWrapped(name string) bool {
	switch name {
	case "Bash", "Monitor", "bash", "exec_command", "shell", "shell_command", "local_shell", "run_shell_command":
		return true
	}
	return false
}

// role says what a member of a tool's input holds.
type role uint8

const (
	otherField   role = iota
	commandField      // shell text, or an argument list
	remarkField       // words for the user about the call
	pathField
	oldTextField // text that an edit looks for
	newTextField // and what it puts there
	wholeField   // the whole new content of a file
	patchField
	addressField // where a tool goes on a network
	settingField // where or how a command runs
)

func roleOf(field string) role {
	switch bindings.Label(field) {
	case "COMMAND", "COMMANDS", "CMD", "COMMAND_LINE", "CMDLINE", "SHELL_COMMAND", "BASH_COMMAND", "ARGV":
		return commandField
	case "DESCRIPTION", "JUSTIFICATION", "EXPLANATION", "INSTRUCTION", "REASON", "PREFIX_RULE":
		return remarkField
	case "PATH", "FILE_PATH", "FILEPATH", "FILE", "FILENAME", "FILE_NAME", "TARGET_FILE", "NOTEBOOK_PATH", "ABSOLUTE_PATH", "DIR_PATH",
		"RELATIVE_PATH", "PATH_IN_PROJECT", "TARGET_PATH":
		return pathField
	case "OLD_STRING", "OLD_STR", "OLD_TEXT", "SEARCH", "FIND":
		return oldTextField
	case "NEW_STRING", "NEW_STR", "NEW_TEXT", "REPLACE", "REPLACEMENT":
		return newTextField
	case "CONTENT", "CONTENTS", "FILE_TEXT", "TEXT", "DATA":
		return wholeField
	case "PATCH", "PATCH_TEXT", "DIFF":
		return patchField
	case "URL", "URLS", "URI", "HREF", "LINK", "ADDRESS", "PAGE", "PAGE_URL", "TARGET", "TARGET_URL", "WEBSITE":
		return addressField
	case "CWD", "DIR", "DIRECTORY", "WORKDIR", "WORKING_DIR", "WORKING_DIRECTORY", "SHELL", "LANGUAGE", "INTERPRETER":
		return settingField
	}
	return otherField
}
