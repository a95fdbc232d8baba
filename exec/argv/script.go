package argv

import (
	"slices"
	"strings"
)

// perlFeatures does what -E does beyond -e.
const perlFeatures = `BEGIN { require feature; feature->import(sprintf ":%vd", $^V) } `

// planScript is for perl and ruby, which join their -e options into one script. It makes that script a file.
func planScript(c *command, call *call) error {
	lines, others := takeOut(call.words, call.code)
	if firstLabel(lines, call.code) == "" {
		return c.move(call.words...)
	}
	var script strings.Builder
	if hasOption(lines, "-E") {
		script.WriteString(perlFeatures)
	}
	for _, line := range lines {
		script.WriteString(line.value + "\n")
	}
	operands, options := takeOut(others, anyOperand)
	if err := c.keep(argsOf(options)...); err != nil {
		return err
	}
	c.addFile("", script.String())
	return c.move(operands...)
}

// planAwk puts the variables first, since each secret one becomes a BEGIN rule in a file of its own.
// With one file, awk takes no program as an operand, so that moves too.
func planAwk(c *command, call *call) error {
	variables, others := takeOut(call.words, "-v --assign")
	for _, w := range variables {
		name, value, _ := strings.Cut(w.value, "=")
		replaces := func(code word) bool { return code.is(call.code) && isAwkReplacement(code.value, name) }
		if w.isSecret() && strings.Contains(value, "&") && slices.ContainsFunc(others, replaces) {
			return c.refuse(w.label, wouldAlter(call.name))
		}
	}
	if label := firstLabel(variables, "-v --assign"); label != "" {
		for i, w := range others {
			if w.is(call.code) && !w.isSecret() {
				others[i].label = label
			}
		}
	}
	return c.move(slices.Concat(variables, others)...)
}
