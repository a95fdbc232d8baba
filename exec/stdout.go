package exec

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/term"
	"mvdan.cc/sh/v3/syntax"

	"pentect/broker"
	"pentect/broker/mask"
	"pentect/internal/cijob"
	"pentect/internal/envvar"
	"pentect/internal/fault"
)

// Masking protects a log and damages a backup, so stdout has to be told apart. There are two signs of data: its
// place, a file of its own, and its content, which is not text or comes from a program such as pg_dump.
//
//	pentect exec -- pg_dump > d.sql     both signs: the exact bytes
//	pentect exec -- pg_dump | gzip      one sign: masked, and a failure if that replaced anything
//	pentect exec -- ./deploy | tee log  no sign: masked
//
// Stderr is a log, unless it goes with stdout into a file such as $GITHUB_ENV.

// Content is what a command is known to write to stdout, before it runs.
type Content int

const (
	// Unknown leaves it to the bytes.
	Unknown Content = iota
	// SomeData is data among output that may be a log. It is a sign, but never unmasks anything.
	SomeData
	// Data is a dump, an archive, a key or the like, and nothing else.
	Data
)

// stdoutKind is what is known of stdout before the command runs.
type stdoutKind string

const (
	// rawStdout goes to the child as it is.
	rawStdout stdoutKind = "raw"
	// logStdout is a log because the user says so, or because a person or an agent reads it.
	logStdout stdoutKind = "log"
	// fileStdout has the sign of place: a regular file that is not appended to, and is not also stderr.
	fileStdout stdoutKind = "file"
	// otherStdout has not: a pipe, for one.
	otherStdout stdoutKind = "other"
)

// stdoutPlan says what becomes of the child's stdout.
type stdoutPlan struct {
	kind stdoutKind
	// path is the regular file in which the output ends up, if that is known.
	path                 string
	appended, withStderr bool
	// rawStderr is set if stderr goes with stdout into a file from which a CI runner takes values.
	rawStderr bool
}

func planStdout(spec Spec) stdoutPlan {
	plan := stdoutPlan{kind: otherStdout, withStderr: sameFile(os.Stdout, os.Stderr)}
	if isRegular(os.Stdout) {
		plan.path, plan.appended = pathOf(os.Stdout), isAppended(os.Stdout)
		if !plan.appended && !plan.withStderr {
			plan.kind = fileStdout
		}
	}
	plan.inherit()
	switch {
	case spec.RawStdout:
		plan.kind = rawStdout
	case spec.MaskStdout, underLauncher(), term.IsTerminal(int(os.Stdout.Fd())):
		plan.kind = logStdout
	case plan.path != "" && cijob.IsStepData(os.Stdout):
		plan.kind, plan.rawStderr = rawStdout, plan.withStderr
	case plan.kind == fileStdout && spec.Content == Data:
		plan.kind = rawStdout
	}
	return plan
}

// passOn returns env with the plan in it. Another wrapper that writes to childStdout then follows the same plan,
// as the hook must in `pentect exec --raw-stdout -- ./backup.sh`.
func (p stdoutPlan) passOn(env []string, childStdout *os.File) []string {
	if p.kind == otherStdout || underLauncher() || term.IsTerminal(int(childStdout.Fd())) {
		return env
	}
	const prefix = envvar.Stdout + "="
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, prefix) })
	return append(env, fmt.Sprintf("%s%s:%s:%s", prefix, fileID(childStdout), p.kind, p.path))
}

// inherit takes up what passOn has left, unless stdout has been redirected since.
func (p *stdoutPlan) inherit() {
	fields := strings.SplitN(os.Getenv(envvar.Stdout), ":", 3)
	if len(fields) == 3 && fields[0] != "" && fields[0] == fileID(os.Stdout) {
		p.kind, p.path = stdoutKind(fields[1]), fields[2]
	}
}

func underLauncher() bool { return os.Getenv(envvar.Launcher) != "" }

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// signOfData describes the sign that a masked output was data. It is empty if there is none.
func (p stdoutPlan) signOfData(spec Spec, o *output) string {
	switch {
	case p.kind == logStdout:
		return ""
	case spec.Content != Unknown:
		return "comes from a program that writes data"
	case o.census.hasBinary():
		return "is not all text"
	case p.kind == fileStdout:
		return "is a file"
	}
	return ""
}

// note is the line for a log in which something was replaced, where the user may not have meant a log.
func (p stdoutPlan) note(spec Spec, handles int) string {
	var remedy string
	switch {
	case p.withStderr:
		return ""
	case p.kind == otherStdout:
		remedy = "use --raw-stdout or pass it through `pentect resolve`"
	case underLauncher() && !spec.MaskStdout && p.path != "":
		remedy = "redirect inside the command that Pentect runs"
	default:
		return ""
	}
	return fmt.Sprintf("pentect: stdout has %d handle(s) in place of secrets; for the real bytes, %s\n", handles, remedy)
}

// maskedData is the message for output that had one sign of being data, and in which something was replaced.
func (p stdoutPlan) maskedData(spec Spec, client *broker.Client, sign string, handles int) error {
	command, rest := commandLine(spec.Again, client)
	switch {
	case p.path == "":
		rest += " | ..."
	case p.appended:
		rest += " >> " + quote(p.path)
	default:
		rest += " > " + quote(p.path)
	}
	hint := fmt.Sprintf("if it is data, this gives the exact bytes:\n  %[1]s --raw-stdout %[2]s\n"+
		"if it is a log, say so:\n  %[1]s --mask-stdout %[2]s\n", command, rest)

	// The session is named so that the line works from any folder. The raw format escapes no value.
	resolve := "pentect resolve --format raw --session " + quote(client.Session().Name)
	if p.path == "" {
		hint += "while the session lasts, a pipe through this puts the secrets back:\n  " + resolve
	} else {
		hint += fmt.Sprintf("while the session lasts, this repairs the file without another run:\n  %s %s -o %[2]s",
			resolve, quote(p.path))
	}
	const cause = "the command did run, but its stdout %s, and now has %d handle(s) in place of secrets"
	return fault.New(fmt.Sprintf(cause, sign, handles), hint)
}

// maxRepeated is the longest command that a message repeats, in bytes.
const maxRepeated = 2000

// commandLine returns the text before and after the place for a flag. It leaves out arguments that hold a secret.
func commandLine(again []string, client *broker.Client) (command, rest string) {
	const omitted = "..."
	if len(again) == 0 {
		return "pentect exec", omitted
	}
	command = "pentect " + again[0]
	plain := []mask.Text{{Data: []byte(strings.Join(again, " "))}}
	_, report, err := client.MaskTexts(plain, broker.MaskOptions{})
	if err != nil || report.Masked+len(report.Findings) > 0 || len(plain[0].Data) > maxRepeated {
		return command, omitted
	}
	return command, quote(again[1:]...)
}

// quote writes words on one line, for the platform's usual shell.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i], _ = syntax.Quote(word, syntax.LangBash) // only a NUL is an error, and no argument or path has one
		if runtime.GOOS == "windows" && quoted[i] != word {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", "''") + "'"
		}
	}
	return strings.Join(quoted, " ")
}
