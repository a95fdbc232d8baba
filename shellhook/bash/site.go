package bash

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/bindings"
)

// How a value reaches a command, where no channel of the program's own is involved.
const (
	viaShell       = "shell"
	viaVariable    = "shell variable"
	viaEnvironment = "env"
	viaStdin       = "stdin"
	viaDescriptor  = "descriptor"
)

// A place says how a command can be put in front of a statement.
type place uint8

const (
	inList   place = iota // LOAD; statement
	afterAnd              // … && LOAD && statement
	alone                 // { LOAD; statement; }
)

// A site is the point before a statement at which its values are loaded. Nothing is added after
// the statement, so its status, $_, $! and PIPESTATUS are bash's own, and so is the choice to exec it.
type site struct {
	stmt  *syntax.Stmt
	place place
	needs []need
	// guards asks for every stored name to be set to abort, before text runs that nobody has seen.
	guards bool
	// forgets asks for loaded values to be dropped, before a command that lists all variables.
	forgets bool
	// pipeStatus holds the offsets at which the statement reads what the load would overwrite.
	pipeStatus []int

	program, channel string
}

// A mode says what a statement does with a reference, and so when fetching it fails.
type mode byte

const (
	optional mode = '?' // has a default
	own      mode = '=' // the script may have assigned the variable itself
	required mode = '!'
	inEnv    mode = '+' // is required, and goes whole into a program's environment
	integer  mode = '#'
)

func (m mode) strictness() int { return strings.IndexByte("?=!+#", byte(m)) }

type need struct {
	ref  bindings.Ref
	mode mode
}

func (n need) String() string { return string(n.mode) + n.ref.Binding() }

func (t *text) siteOf(s *syntax.Stmt, place place) *site {
	if t.sites[s] == nil {
		t.sites[s] = &site{stmt: s, place: place}
	}
	return t.sites[s]
}

func (s *site) index(ref bindings.Ref) int {
	return slices.IndexFunc(s.needs, func(n need) bool { return n.ref == ref })
}

func (s *site) need(n need) {
	if at := s.index(n.ref); at < 0 {
		s.needs = append(s.needs, n)
	} else if n.mode.strictness() > s.needs[at].mode.strictness() {
		s.needs[at] = n
	}
}

// describe names the receiver for the activity log: the last program in a pipeline says more than its printf.
func (s *site) describe(ref bindings.Ref, program, channel string) {
	if s != nil && s.index(ref) >= 0 && (s.program == "" || s.channel == viaShell || s.channel == viaVariable) {
		s.program, s.channel = program, channel
	}
}

func (s *site) finish(t *text) {
	var words []string
	for _, n := range s.needs {
		words = append(words, quote(n.String()))
	}
	if s.guards {
		words = append(words, guardsRequest)
	}
	if len(words) == 0 && !s.forgets {
		return
	}
	// The function returns the status that it found. && keeps that from set -e and ERR traps.
	load := `{ __pentect_load ` + quoteLine(s.channel+":"+s.program) + " " + strings.Join(words, " ") +
		` "$_" && : "$_"; } 9>&2 2>/dev/null`
	start := offset(s.stmt.Position)
	switch s.place {
	case inList:
		t.insert(start, openSite, load+"; ")
	case afterAnd:
		t.insert(start, openSite, load+" && ")
	case alone:
		t.insert(start, openSite, " { "+load+"; ")
		t.insert(commandEnd(s.stmt), closeSite, "; }")
	}
	for _, at := range s.pipeStatus {
		t.insert(at, replacement, "__pentect_")
	}
}

// keepJob makes $! mean the last job that was started with &, where process substitutions would change it.
func keepJob(t *text) {
	var jobs []int
	var reads []*syntax.ParamExp
	for node := range syntax.Preorder(t.file) {
		switch node := node.(type) {
		case *syntax.Stmt:
			if node.Background {
				jobs = append(jobs, offset(node.Semicolon)+len("&"))
			}
		case *syntax.ParamExp:
			if node.Param != nil && node.Param.Value == "!" {
				reads = append(reads, node)
			}
		}
	}
	if len(jobs) == 0 || len(reads) == 0 {
		return
	}
	for _, at := range jobs {
		t.insert(at, afterJob, " { __pentect_job[0]=$!; } 2>/dev/null; ")
	}
	for _, read := range reads {
		t.rename(read, "__pentect_job", replacement)
	}
}

// rename makes an expansion read another variable.
func (t *text) rename(p *syntax.ParamExp, name string, rank rank) {
	if p.Short && p.Dollar.IsValid() {
		name = "{" + name + "}"
	}
	// Within backquotes, the parser's end of the name may take in the backslash of a nested backquote.
	start, end := span(p.Param)
	if strings.HasPrefix(t.src[start:], p.Param.Value) {
		end = start + len(p.Param.Value)
	} else if rank == cosmetic {
		return
	}
	name += strings.Repeat("\\\n", strings.Count(t.src[start:end], "\n")) // a name may be continued
	t.edit(start, end, rank, func() string { return name })
}
