package shellhook

import (
	"regexp"
	"strings"
	"sync"
)

// InSedPattern reports whether what follows the start of a script is what sed looks for, as in s/H/x/ and /H/d.
func InSedPattern(start string) bool {
	start = strings.TrimPrefix(start, "s")
	return start != "" && !InName(rune(start[0])) && strings.Count(start, start[:1]) == 1
}

// openReplacement matches a script that ends inside the replacement of an s command, with any of the usual delimiters.
var openReplacement = sync.OnceValue(func() *regexp.Regexp {
	var commands []string
	for _, delimiter := range "/|#,@:!~%;+=" {
		commands = append(commands, strings.ReplaceAll(`s[D](?:[^D\\]|\\.)*[D](?:[^D\\]|\\.)*`, "D", string(delimiter)))
	}
	return regexp.MustCompile(`(?:^["']?(?:-[a-zA-Z]*e)?|[^a-zA-Z])(?:` + strings.Join(commands, "|") + `)$`)
})

// InSedReplacement reports whether what follows the start of a script is text that sed writes.
// An & there stands for what was matched, and a backslash is dropped.
func InSedReplacement(start string) bool { return openReplacement().MatchString(start) }

// IsSed reports whether program is sed.
func IsSed(program string) bool {
	name := ProgramName(program)
	return name == "sed" || name == "gsed"
}
