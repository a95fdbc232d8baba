package rewrite

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/bindings"
	"pentect/shellhook"
)

// checkQuoting has the gate judge the text that a statement puts into files, against their format.
func (w walker) checkQuoting(s *syntax.Stmt, program string, files []*syntax.Word) {
	text := w.plainOutput(s)
	if text == "" && (program == "tee" || program == "cat") && w.feeder != nil {
		text = w.plainOutput(w.feeder)
	}
	if len(shellhook.ReferencesIn(text)) > 0 {
		w.site.calls = append(w.site.calls, func() string {
			return strings.Join([]string{"__pentect_publish", QuoteLine(program), "written:", QuoteLine(text), w.renderWords(files)}, " ")
		})
	}
}

// plainOutput returns what echo, printf, cat with a here-document, or a group of those prints. It is empty for anything else.
func (w walker) plainOutput(s *syntax.Stmt) string {
	if group, isGroup := s.Cmd.(*syntax.Block); isGroup {
		return w.groupOutput(group.Stmts)
	}
	node, isCall := s.Cmd.(*syntax.CallExpr)
	if !isCall || len(node.Args) == 0 {
		return ""
	}
	c := w.newCall(node)
	var texts []string
	for _, i := range c.operands() {
		texts = append(texts, w.asTemplate(c.words()[i], bare))
	}
	switch documents := documentsOf(s); {
	case c.program() == "echo":
		return strings.Join(texts, " ") + "\n"
	case c.program() == "printf" && len(texts) > 0:
		return formatted(texts[0], texts[1:])
	case (c.program() == "cat" || c.program() == "tee") && len(documents) > 0:
		return w.asTemplate(documents[len(documents)-1], quotedDocument)
	}
	return ""
}

func (w walker) groupOutput(statements []*syntax.Stmt) string {
	var text strings.Builder
	for _, s := range statements {
		if slices.ContainsFunc(s.Redirs, redirectsStdout) {
			continue
		}
		output := w.plainOutput(s)
		if output == "" {
			return "" // what follows could stand in any place of the file's format
		}
		text.WriteString(output)
	}
	return text.String()
}

// formatted returns what printf prints, if its format has one %s for each argument and no other conversion.
func formatted(format string, args []string) string {
	if strings.Count(format, "%") != len(args) || strings.Count(format, "%s") != len(args) {
		return ""
	}
	parts := strings.Split(strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t", `\"`, `"`).Replace(format), "%s")
	for i, arg := range args {
		parts[i] += arg
	}
	return strings.Join(parts, "")
}

// asTemplate returns a word's text with ${PENTECT_NAME} for each value that is expanded, and a letter for any other expansion.
func (w walker) asTemplate(word *syntax.Word, q quoting) string {
	var text strings.Builder
	w.pieces(word.Parts, q, func(literal string) {
		text.WriteString(strings.ReplaceAll(literal, bindings.Prefix, "x"))
	}, func(part syntax.WordPart) {
		p, isParameter := part.(*syntax.ParamExp)
		if isParameter && p.Param != nil && w.isPlainExpansion(p) && len(w.expandedBy(p)) == 1 {
			text.WriteString("${" + w.expandedBy(p)[0].Binding() + "}")
		} else {
			text.WriteString("x")
		}
	})
	return text.String()
}
