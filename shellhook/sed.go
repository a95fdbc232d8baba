package shellhook

import "strings"

// InSedPattern reports whether what follows the start of a script is what sed looks for, as in s/H/x/ and /H/d.
func InSedPattern(start string) bool {
	start = strings.TrimPrefix(start, "s")
	return start != "" && !InName(rune(start[0])) && strings.Count(start, start[:1]) == 1
}

// IsSed reports whether program is sed.
func IsSed(program string) bool {
	name := ProgramName(program)
	return name == "sed" || name == "gsed"
}
