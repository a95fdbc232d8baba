package argv

import (
	"slices"
	"strings"
)

// reach is how far from a wrapper its command runs. Each passes on less than the one before it.
type reach int

const (
	// direct passes on everything.
	direct reach = iota
	// runner may close descriptors, as programs in Python and JavaScript do.
	runner
	// setsVariables may also overwrite any variable that has a well-known name.
	setsVariables
	// anotherUser passes on only stdin.
	anotherUser
	// remote is another machine or a container.
	remote
)

// ProgramAt returns the index of the program that finally runs behind wrappers such as env, timeout and xargs.
// elsewhere is set if it runs on another machine, in a container or as another user: this environment is not there.
func ProgramAt(args []string) (at int, elsewhere bool) {
	if len(args) == 0 {
		return 0, false
	}
	for call := parsePlain(args); len(call.inner) > 0; call = call.innerCall() {
		at = len(args) - len(call.inner)
		elsewhere = elsewhere || call.reach >= anotherUser
	}
	return at, elsewhere
}

// NeedsGate reports whether a command must start through Start even if its arguments are literal,
// because it makes another program's arguments from its input or its environment, as xargs and env -S do.
func NeedsGate(args []string) bool { return len(args) > 0 && parsePlain(args).needsGate() }

func (call *call) needsGate() bool {
	if call.builds != nil && call.builds(call.words) {
		return true
	}
	return len(call.inner) > 0 && call.innerCall().needsGate()
}

// TakesMessage reports whether a command publishes what it is given as free text, as git commit does.
func TakesMessage(args []string) bool {
	at, _ := ProgramAt(args)
	return len(args) > 0 && parsePlain(args[at:]).message
}

// WritesData reports whether the command's stdout is known to be data, such as a dump, an archive or a key.
func WritesData(args []string) bool {
	if len(args) == 0 {
		return false
	}
	at, elsewhere := ProgramAt(args)
	args = args[at:]
	if elsewhere {
		args = lastRemoteCommand(args)
	}
	if len(args) == 0 {
		return false
	}
	row, joined := parsePlain(args), strings.Join(args[1:], " ")
	return matches(row.data, joined) && !matches(row.notData, joined)
}

// lastRemoteCommand returns the words of the last command in the shell text that ssh or a container's shell is given.
// It returns nothing if an earlier command may print a log to the same stdout, as in `./deploy && tar c .`.
func lastRemoteCommand(args []string) []string {
	if len(args) > 2 && oneOf(ProgramName(args[0]), "sh bash") && args[1] == "-c" {
		args = args[2:3]
	}
	if !strings.Contains(args[0], " ") {
		return args
	}
	text := strings.Join(args, " ")
	text = strings.NewReplacer("||", ";", "2>&1", "").Replace(text)
	earlier := text[:strings.LastIndexAny(text, ";&\n")+1]
	words := strings.Fields(text[strings.LastIndexAny(text, "|;&\n")+1:])
	if len(words) == 0 || !onlyPrepares(earlier) {
		return nil
	}
	words = slices.Insert(words, 0, "env") // the text may start with assignments
	at, _ := ProgramAt(words)
	return words[at:]
}

// onlyPrepares reports whether shell text has only commands that print nothing, such as cd.
func onlyPrepares(text string) bool {
	for command := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";&|\n", r) }) {
		words := strings.Fields(command)
		if len(words) > 0 && (len(words) == 1 || !oneOf(words[0], "cd export set umask mkdir source .")) {
			return false
		}
	}
	return true
}

func firstOperand(words []word) int { return slices.IndexFunc(words, word.isOperand) }

// secondOperand is for a program that takes a duration, a host or a container first.
func secondOperand(words []word) int {
	at := firstOperand(words) + 1
	if at > 0 && at < len(words) && words[at].value == endOfOptions {
		at++
	}
	if at == 0 || at == len(words) || !words[at].isOperand() || isOption(words[at].value) {
		return -1
	}
	return at
}

// afterHost is for ssh, which reads options on both sides of the host.
func afterHost(words []word) int {
	host := firstOperand(words)
	command := firstOperand(words[host+1:])
	if command < 0 {
		return -1
	}
	return host + 1 + command
}

func afterDashes(words []word) int {
	at := slices.IndexFunc(words, func(w word) bool { return w.name == endOfOptions })
	if at < 0 {
		return -1
	}
	return at + 1
}

// afterAssignments is for env and sudo. With -S, env's command is in that option.
func afterAssignments(words []word) int {
	if splitsString(words) {
		return -1
	}
	return slices.IndexFunc(words, func(w word) bool {
		return w.isOperand() && w.value != "-" && !strings.Contains(w.value, "=")
	})
}

// unlessLookingUp is for the builtin command, which with -v only says what a name stands for.
func unlessLookingUp(words []word) int {
	if slices.ContainsFunc(words, func(w word) bool { return strings.ContainsAny(w.name, "vV") }) {
		return -1
	}
	return firstOperand(words)
}

// pythonModule is for the programs of the table that also run as python -m NAME.
func pythonModule(words []word) int {
	at := firstOperand(words)
	if at < 1 || !strings.HasSuffix(words[at-1].name, "m") || !oneOf(words[at].value, "pip twine") {
		return -1
	}
	return at
}

// planBuiltin leaves out command and exec, which have no program to run behind.
func planBuiltin(c *command, call *call) error {
	if _, options := takeOut(call.words, endOfOptions); len(options) > 0 {
		return c.refuse(labelOf(append(argsOf(call.words), call.inner...)), "")
	}
	c.args = c.args[:len(c.args)-1]
	return nil
}
