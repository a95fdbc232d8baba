package argv

import (
	"slices"
	"strings"
)

const psqlVariables = "-v --set --variable"

// planPsql sets the variables that hold a secret in a script of their own, which runs first.
func planPsql(c *command, call *call) error {
	label := firstLabel(call.words, psqlVariables)
	if label == "" {
		return planPostgres(c, call)
	}
	var script strings.Builder
	var others []word
	for _, w := range call.words {
		name, value, assigns := strings.Cut(w.value, "=")
		switch {
		case !w.is(psqlVariables) || !w.isSecret():
			others = append(others, w)
		case !startsUnknown(name) && (!assigns || !matches(`^\w+$`, name)):
			return c.refuse(w.label, "")
		default:
			c.keepFlags(w)
			escaped := strings.NewReplacer(`\`, `\\`, `'`, `''`, "\n", `\n`, "\r", `\r`).Replace(value)
			script.WriteString(`\set ` + name + " '" + escaped + "'\n")
		}
	}
	c.addFile("--file=", script.String())
	if !hasOption(others, "-c --command -f --file") {
		others = slices.Insert(others, 0, word{name: "--file", args: plain("--file=-")})
	}
	call.words = others
	return planPostgres(c, call)
}

// psqlScript returns a script that does what -c does. As plain lines of a script, the statements would not be one
// transaction, psql would expand its variables in them, and an error would not count for the exit status.
func psqlScript(command string) string {
	if !strings.HasPrefix(command, `\`) {
		tag := "$pentect$"
		for strings.Contains(command+"$", tag) {
			tag = "$_" + tag[1:]
		}
		command = "SELECT " + tag + command + tag + ` \gexec`
	}
	return "\\set pentect_stop :ON_ERROR_STOP\n\\set ON_ERROR_STOP on\n" + command + "\n\\set ON_ERROR_STOP :pentect_stop\n"
}

// copiesFromStdin reports whether a command reads rows from where it came from itself. In a script, that is the script.
func copiesFromStdin(command string) bool {
	return matches(`(?is)\bcopy\b.*\b(stdin|from\s+stdout)\b`, command)
}
