package rewrite

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"pentect/bindings"
	"pentect/exec/argv"
	"pentect/project/publish"
	"pentect/shellhook"
)

// checkPublishing has the gate judge an agent's statement that plainly writes values into a file or into free text, as
//
//	echo "KEY=$PENTECT_KEY" | tee -a "$dir/.env.example"
//
// does. It is asked just before the statement runs, when the folder and the file's name are known.
func (w walker) checkPublishing(s *syntax.Stmt) {
	if !shellhook.IsAgents() {
		return
	}
	var files []*syntax.Word
	for _, r := range s.Redirs {
		if redirectsStdout(r) && r.Op != syntax.DplOut {
			files = append(files, r.Word)
		}
	}
	program := "shell"
	if node, ok := s.Cmd.(*syntax.CallExpr); ok && len(node.Args) > 0 {
		c := w.newCall(node)
		program, files = c.program(), append(files, c.filesWritten()...)
		if argv.TakesMessage(c.written) {
			w.ask("message", program, union(w.piped(), w.valuesIn(slices.Concat(c.words(), documentsOf(s))...)), nil)
		}
		if c.sendsRequest() {
			w.ask("text", program, union(w.mentions(s, publish.EndsInFreeText), w.mentions(w.feeder, publish.EndsInFreeText)), nil)
		}
	}
	files = slices.DeleteFunc(files, func(file *syntax.Word) bool { return !w.isRepeatable(file) })
	if len(files) > 0 {
		printed := w.printed(s, w.piped())
		drafted := union(w.mentions(s, publish.EndsInDraft), w.mentions(w.feeder, publish.EndsInDraft))
		w.ask("draft", program, slices.DeleteFunc(drafted, func(ref bindings.Ref) bool { return !slices.Contains(printed, ref) }), files)
		w.ask("file", program, printed, files)
		w.checkQuoting(s, program, files)
	}
}

func (w walker) ask(place, program string, refs []bindings.Ref, files []*syntax.Word) {
	if len(refs) == 0 {
		return
	}
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.Binding()
	}
	w.site.calls = append(w.site.calls, func() string {
		return strings.Join([]string{"__pentect_publish", QuoteLine(program), Quote(place + ":" + strings.Join(names, ",")), w.renderWords(files)}, " ")
	})
}

// operands returns the indexes in c.written of the final program's words that are not options.
func (c *call) operands() (indexes []int) {
	program, _ := argv.ProgramAt(c.written)
	for i := program + 1; i < len(c.written); i++ {
		if !strings.HasPrefix(c.written[i], "-") && c.written[i] != "" {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// filesWritten returns the files that tee and sed -i write.
func (c *call) filesWritten() (files []*syntax.Word) {
	isInPlace := func(word string) bool {
		return strings.HasPrefix(word, "--in-place") || strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, "i")
	}
	edits := isSed(c.program()) && slices.ContainsFunc(c.written, isInPlace)
	if !edits && c.program() != "tee" && c.program() != "sponge" {
		return nil
	}
	for n, i := range c.operands() {
		isScript := edits && (n == 0 || slices.Contains([]string{"-e", "--expression", "-f"}, c.written[i-1]))
		if !isScript {
			files = append(files, c.words()[i])
		}
	}
	return files
}

// piped returns the values that the current statement reads from a pipe.
func (w walker) piped() []bindings.Ref {
	if w.feeder == nil {
		return nil
	}
	return w.passedOn(w.feeder, nil)
}

// passedOn is printed for what a statement does not redirect.
func (w walker) passedOn(s *syntax.Stmt, input []bindings.Ref) []bindings.Ref {
	if slices.ContainsFunc(s.Redirs, redirectsStdout) {
		return nil
	}
	return w.printed(s, input)
}

// printed returns the values that a statement is known to print. What other programs make of a value is not known.
func (w walker) printed(s *syntax.Stmt, input []bindings.Ref) (refs []bindings.Ref) {
	input = union(slices.Clone(input), w.valuesIn(documentsOf(s)...))
	switch cmd := s.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		if len(cmd.Args) > 0 {
			return w.printedBy(w.newCall(cmd), input)
		}
	case *syntax.BinaryCmd:
		refs = w.passedOn(cmd.X, input)
		if isPipe(cmd) {
			return w.passedOn(cmd.Y, refs)
		}
		return union(refs, w.passedOn(cmd.Y, input))
	default:
		syntax.Walk(cmd, func(node syntax.Node) bool {
			inner, isStatement := node.(*syntax.Stmt)
			if isStatement {
				refs = union(refs, w.passedOn(inner, input))
			}
			_, isWord := node.(*syntax.Word)
			return !isStatement && !isWord
		})
	}
	return refs
}

func (w walker) printedBy(c *call, input []bindings.Ref) []bindings.Ref {
	switch name := c.program(); {
	case name == "echo", name == "printf", name == "print":
		return w.valuesIn(c.words()...)
	case name == "printenv":
		return argv.NamedBindings(c.written)
	case isSed(name):
		for i, word := range c.words() {
			if before := beforeValues(c.written[i]); len(before) > 0 && !inSedPattern(before[len(before)-1]) {
				input = union(input, w.valuesIn(word))
			}
		}
		return input
	case name == "jq":
		return union(input, w.valuesIn(c.words()...))
	case isFilter(name), name == "sponge", name == "envsubst":
		return input
	}
	return nil
}

func isSed(program string) bool { return program == "sed" || program == "gsed" }

// inSedPattern reports whether what follows the start of a script is what sed looks for, as in s/H/x/ and /H/d.
func inSedPattern(start string) bool {
	start = strings.TrimPrefix(start, "s")
	return start != "" && !shellhook.InName(rune(start[0])) && strings.Count(start, start[:1]) == 1
}

func documentsOf(s *syntax.Stmt) (words []*syntax.Word) {
	for _, r := range s.Redirs {
		if r.Hdoc != nil {
			words = append(words, r.Hdoc)
		} else if r.Op == syntax.WordHdoc {
			words = append(words, r.Word)
		}
	}
	return words
}

// valuesIn returns the values that words expand to. Unlike heldIn, it leaves out those that "$(curl …)" only uses.
func (w walker) valuesIn(words ...*syntax.Word) (refs []bindings.Ref) {
	for _, word := range words {
		syntax.Walk(word, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.Stmt:
				refs = union(refs, w.passedOn(node, nil))
				return false
			case *syntax.Lit, *syntax.SglQuoted:
				refs = union(refs, w.names.heldIn(w.text, node))
			case *syntax.ParamExp:
				refs = union(refs, w.expandedBy(node))
			}
			return true
		})
	}
	return refs
}

func (w walker) expandedBy(p *syntax.ParamExp) []bindings.Ref {
	if p.Param == nil || p.Length || p.Exp != nil && strings.HasSuffix(p.Exp.Op.String(), "+") {
		return nil
	}
	if ref, isBinding := w.bindingNamed(p.Param.Value); isBinding {
		return []bindings.Ref{ref}
	}
	for _, known := range [...]map[string]bindings.Ref{w.names.surely, w.options.Variables} {
		if ref, ok := known[p.Param.Value]; ok {
			return []bindings.Ref{ref}
		}
	}
	return nil
}

// beforeValues returns what stands before each handle or expansion of a word as it is written.
func beforeValues(word string) (starts []string) {
	const maxValues = 64
	word = withoutHandles(word)
	for at := 0; at < len(word) && len(starts) < maxValues; at++ {
		if word[at] == argv.Unknown {
			starts = append(starts, word[:at])
		}
	}
	return starts
}

// sendsRequest reports whether a command is an HTTP client, whose arguments and input may be a request's fields.
func (c *call) sendsRequest() bool {
	return slices.Contains([]string{"curl", "wget", "http", "https", "xh", "gh", "glab"}, c.program())
}

// mentions returns the values that a statement, or one inside it, puts after text that isMention accepts.
func (w walker) mentions(s *syntax.Stmt, isMention func(before string) bool) (refs []bindings.Ref) {
	if s == nil {
		return nil
	}
	syntax.Walk(s, func(node syntax.Node) bool {
		inner, isStatement := node.(*syntax.Stmt)
		if !isStatement {
			return true
		}
		for _, document := range documentsOf(inner) {
			refs = union(refs, w.mentionsIn("", document, isMention))
		}
		if node, ok := inner.Cmd.(*syntax.CallExpr); ok && len(node.Args) > 0 {
			c := w.newCall(node)
			for i, word := range c.words() {
				refs = union(refs, w.mentionsIn(c.textBefore(i), word, isMention))
			}
		}
		return true
	})
	return refs
}

func (w walker) mentionsIn(start string, word *syntax.Word, isMention func(before string) bool) (refs []bindings.Ref) {
	var before strings.Builder
	before.WriteString(start)
	note := func(found []bindings.Ref) {
		if len(found) > 0 && isMention(before.String()) {
			refs = union(refs, found)
		}
	}
	w.pieces(word.Parts, bare, func(literal string) {
		at := 0
		for h := range bindings.FindHandles([]byte(literal)) {
			before.WriteString(literal[at:h.Start])
			note([]bindings.Ref{h.Handle.Referent()})
			at = h.End
		}
		before.WriteString(literal[at:])
	}, func(part syntax.WordPart) { note(w.valuesIn(&syntax.Word{Parts: []syntax.WordPart{part}})) })
	return refs
}

var jqMember = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\w+)"?\s*:\s*\$(\w+)`) })

// textBefore returns what printf or jq prints before the word at an index. That is `{"text":"` for the H of both
// `printf '{"text":"%s"}' H` and `jq -n --arg t H '{text: $t}'`.
func (c *call) textBefore(i int) string {
	switch program := c.program(); {
	case program == "printf" && i >= 2:
		parts := strings.SplitN(c.written[1], "%", i)
		return strings.Join(parts[:len(parts)-1], "%")
	case program == "jq" && i >= 2 && c.written[i-2] == "--arg":
		field := c.written[i-1]
		for _, member := range jqMember().FindAllStringSubmatch(strings.Join(c.written, " "), -1) {
			if member[2] == c.written[i-1] {
				field = member[1]
			}
		}
		return `{"` + field + `":"`
	}
	return ""
}
