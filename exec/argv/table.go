package argv

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"pentect/internal/config"
	"pentect/internal/home"
)

// program is a row of the table. A row without commands is the program's base row: it has the options that come
// before a subcommand, and whatever holds for all subcommands.
type program struct {
	// names are separated by spaces, and commands by commas: "run, container run".
	names, commands string
	syntax
	moves []move
	// plan is for what moves cannot say. It appends the call's own words to c, and gives the rest of them to c.move.
	plan func(c *command, call *call) error

	// urls returns where the program sends what it is given.
	urls func(call *call) []string

	// wraps returns the index of the word that starts the command which the program runs, or -1.
	wraps func(words []word) int
	reach reach
	// builds reports whether the program makes that command's arguments from its input or its environment.
	builds func(words []word) bool
	// later returns the commands that the program starts with its items in them, or in another folder or profile.
	later func(call *call) []Later
	// data is a regular expression for the arguments, joined by spaces, with which stdout is data and no log.
	data string
	// notData is one for those with which it is a log after all, as when the data goes to a file.
	notData string
	// code lists the options that take inline code, and reads those that take the name of a variable to read.
	code, reads string
	// alters says when a value in that code, or in the program's script, would not mean itself.
	alters alteration
	// hint says what else works, with PROGRAM for the program and $REF for the secret.
	hint string
	// message says that its arguments and its input are free text that gets published.
	message bool
	// needsValue says that it stores its arguments and its input, or computes with them, so that no stand-in will do.
	needsValue bool
}

type move = config.Move

// always is data for any arguments.
const always = "^"

// outputFile matches the name of a file after an option. It is neither - nor /dev/stdout.
const outputFile = `[= ]([^-/ ]|/[^dp ]|/d[^e]|/p[^r])`

// call is a command, read by the rows that apply to it.
type call struct {
	program
	// name is the program's, and command its subcommand if a row names it.
	name, command string
	// listed is set if the table has a way for a secret to reach the program.
	listed bool
	// args are the whole command.
	args []Arg
	// words are the program's own arguments. inner is the command that it runs.
	words []word
	inner []Arg
	// innerCall parses inner, once. It is nil if there is none.
	innerCall func() *call
}

// ownRows are the user's rows, which come before those of the table.
var ownRows = sync.OnceValue(func() (rows []program) {
	dirs, err := home.Find()
	if err != nil {
		return nil
	}
	for _, own := range config.Programs(dirs.Config) {
		rows = append(rows, ownRow(own))
	}
	return rows
})

func ownRow(own config.Program) program {
	row := program{names: own.Name, commands: own.Command}
	if own.Hint != "" {
		row.hint = places + own.Hint
	}
	if ignoresCase {
		row.names = strings.ToLower(row.names)
	}
	if own.At != "" {
		row.moves = []move{own.Move}
	}
	if own.Wraps {
		row.wraps, row.inOrder, row.reach = firstOperand, true, runner
	}
	if own.WritesData {
		row.data = always
	}
	return row
}

// ProgramName returns a program's name without its folder and the endings that Windows runs.
func ProgramName(arg string) string {
	name := path.Base(strings.ReplaceAll(arg, `\`, "/"))
	if ignoresCase {
		name = strings.ToLower(name)
	}
	if ending := path.Ext(name); ending != "" && oneOf(ending, ".exe .cmd .bat") {
		return strings.TrimSuffix(name, ending)
	}
	return name
}

// rowsFor returns a program's rows. python3.12 has those of python.
func rowsFor(name string) (rows []program) {
	unversioned := strings.TrimRight(name, "0123456789.")
	for _, row := range ownRows() {
		if oneOf(name, row.names) || oneOf(unversioned, row.names) {
			rows = append(rows, row)
		}
	}
	positions := slices.Concat(rowPositions()[name], rowPositions()[unversioned])
	slices.Sort(positions)
	for _, i := range slices.Compact(positions) {
		rows = append(rows, programs[i])
	}
	return rows
}

// rowPositions has each program's places in the table.
var rowPositions = sync.OnceValue(func() map[string][]int {
	positions := make(map[string][]int, 2*len(programs))
	for i := range programs {
		for name := range strings.FieldsSeq(programs[i].names) {
			positions[name] = append(positions[name], i)
		}
	}
	return positions
})

// lastPlain is the last result of parsePlain. A command is asked a dozen questions before it starts.
var lastPlain atomic.Pointer[call]

// parsePlain is parseCall for a command that is taken to hold no secret. The result is shared, and must not be changed.
func parsePlain(args []string) *call {
	if call := lastPlain.Load().find(args); call != nil {
		return call
	}
	call := parseCall(plain(args...))
	lastPlain.Store(call)
	return call
}

// find returns the call that args are, of this one and those inside it, or nil.
func (call *call) find(args []string) *call {
	switch {
	case call == nil:
		return nil
	case len(call.inner) >= len(args):
		return call.innerCall().find(args)
	case slices.EqualFunc(call.args, args, func(arg Arg, text string) bool { return arg.Text == text }):
		return call
	}
	return nil
}

// parseCall reads a command, which is not empty.
func parseCall(args []Arg) *call { return parseCallInto(nil, args) }

// parseCallInto overwrites room with the words. Those of 10,000 arguments take a megabyte, so each reading reuses it.
func parseCallInto(room []word, args []Arg) *call {
	call := &call{name: ProgramName(args[0].Text), args: args}
	rows := rowsFor(call.name)
	var base program
	for _, row := range rows {
		call.listed = call.listed || row.moves != nil || row.plan != nil || row.wraps != nil
		if row.commands == "" {
			base.fillFrom(row)
		}
	}
	call.words = base.options().appendWords(room[:0], args[1:])
	end := 0
	for _, row := range rows {
		if command, after := row.findCommand(call.words); after > 0 {
			call.fillFrom(row)
			if after > end {
				call.command, end = command, after
			}
		}
	}
	call.fillFrom(base)
	if end > 0 {
		call.words = call.options().appendWords(markSubcommands(call.words[:end]), argsAfter(call.words[:end], args[1:]))
	}
	if call.wraps != nil {
		if at := call.wraps(call.words); at >= 0 {
			call.inner = argsAfter(call.words[:at], args[1:])
			call.innerCall = parseLater(call.words[at:], call.inner)
			call.words = slices.Clip(call.words[:at])
		}
	}
	return call
}

func parseLater(room []word, args []Arg) func() *call {
	return sync.OnceValue(func() *call { return parseCallInto(room, args) })
}

// fillFrom adds the moves of another row, and takes from it what p does not say.
func (p *program) fillFrom(other program) {
	p.moves = slices.Concat(p.moves, other.moves)
	p.syntax = cmp.Or(p.syntax, other.syntax)
	p.notData = cmp.Or(p.notData, other.notData)
	p.names, p.data, p.hint = cmp.Or(p.names, other.names), cmp.Or(p.data, other.data), cmp.Or(p.hint, other.hint)
	p.message, p.needsValue = p.message || other.message, p.needsValue || other.needsValue
	p.code, p.reads = cmp.Or(p.code, other.code), cmp.Or(p.reads, other.reads)
	if p.plan == nil {
		p.plan, p.later = other.plan, other.later
	}
	if p.alters == nil {
		p.alters = other.alters
	}
	if p.urls == nil {
		p.urls = other.urls
	}
	if p.wraps == nil {
		p.wraps, p.reach, p.builds = other.wraps, other.reach, other.builds
	}
}

// options returns p's syntax, in which the options of its moves take a value.
func (p *program) options() syntax {
	s := p.syntax
	for _, m := range p.moves {
		s.takes += " " + m.At
	}
	return s
}

// findCommand returns the one of p's commands that the operands start with, and the index of the word after it.
func (p *program) findCommand(words []word) (command string, after int) {
	for command := range strings.SplitSeq(p.commands, ",") {
		wanted := strings.Fields(command)
		for i, w := range words {
			if !w.positional {
				continue
			}
			if len(wanted) == 0 || w.value != wanted[0] {
				break
			}
			wanted = wanted[1:]
			if len(wanted) == 0 {
				return strings.TrimSpace(command), i + 1
			}
		}
	}
	return "", 0
}

func markSubcommands(words []word) []word {
	for i := range words {
		if words[i].positional {
			words[i].name = subcommand
		}
	}
	return words
}

func matches(pattern, text string) bool {
	return pattern != "" && compiled(pattern).MatchString(text)
}

var (
	patternsMu sync.Mutex
	patterns   = map[string]*regexp.Regexp{}
)

// compiled returns a pattern of the tables. Each is compiled on its first use, since most commands need none.
func compiled(pattern string) *regexp.Regexp {
	patternsMu.Lock()
	defer patternsMu.Unlock()
	if patterns[pattern] == nil {
		patterns[pattern] = regexp.MustCompile(pattern)
	}
	return patterns[pattern]
}
