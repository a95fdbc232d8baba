package argv

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"pentect/exec"
	"pentect/internal/memfile"
)

// command is a plan: what to start in place of the command that the user wrote.
type command struct {
	args []part
	env  []string
	// envFiles are variables that hold the path of a file. The text of each is NAME= and what comes before the path.
	envFiles []part
	// stdin replaces the program's own, if not nil.
	stdin []byte
	// remainders are what stays in the arguments of one that held a secret, such as a URL without its password.
	// Only the broker can tell whether they hold another.
	remainders []string
	// pasted is the code in which only the broker can tell where the values are.
	pasted []pasted
	// screened is set if a program makes arguments of its stdin, and lists are the files that it makes arguments of.
	screened bool
	lists    []string
	// repeated are the commands that Repeat is to run.
	repeated []template
	channels []string
	folder   memfile.Folder

	// call is the innermost program so far, and wrapper the one around it that passes on the least.
	call, wrapper *call
	// program is the argument that names call's program.
	program part
	// blocked is set once a secret takes a channel that wrapper does not pass on.
	blocked bool
	// early is set for Check. The variables and files that the program will find are then not known either.
	early bool
	// inDoubt is set if what is not known yet could change the plan.
	inDoubt bool
}

// part is one argument. With a file, the file's path stands between text and after.
type part struct {
	text, after string
	file        []byte
	// named is set for a file that must reach a process which does not inherit its descriptor.
	named bool
	// searchPath is set for a program: the PATH on which to find it.
	searchPath *string
}

func newCommand() *command { return &command{env: os.Environ(), wrapper: new(call)} }

func (c *command) startProgram(name string) {
	searchPath := c.getenv("PATH")
	c.program = part{text: name, searchPath: &searchPath}
	c.args = append(c.args, c.program)
}

// programPath returns the innermost program's file, or "" if there is none, which Exec reports.
func (c *command) programPath() string {
	path, _ := exec.Find(c.program.text, *c.program.searchPath)
	return path
}

// realName returns the name of the program that the innermost one is a link to, as mysql may be to mariadb.
func (c *command) realName() string {
	target, err := filepath.EvalSymlinks(c.programPath())
	if err != nil || target == "." {
		return c.call.name
	}
	return ProgramName(target)
}

// isScript reports whether the innermost program is a script. Many are launchers, and node and python close descriptors.
func (c *command) isScript() bool {
	file, err := os.Open(c.programPath())
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len("#!"))
	_, _ = file.Read(start) // a shorter file is no script
	return string(start) == "#!"
}

// keep appends arguments as they are, unless one holds a secret.
func (c *command) keep(args ...Arg) error {
	c.args = slices.Grow(c.args, len(args))
	for _, arg := range args {
		if arg.Label != "" {
			return c.refuse(arg.Label, "")
		}
		c.add(arg.Text)
	}
	return nil
}

// add appends arguments that hold no secret.
func (c *command) add(texts ...string) {
	for _, text := range texts {
		c.args = append(c.args, part{text: text})
	}
}

func (c *command) addRemainder(text string) {
	c.add(text)
	c.remainders = append(c.remainders, text)
}

// keepFlags appends the flags that shared an argument with w, which is being replaced.
func (c *command) keepFlags(w word) {
	if w.before != "" {
		c.addRemainder(w.before)
	}
}

// file returns prefix followed by the path of a file in memory.
func (c *command) file(prefix, content string) part {
	c.use(viaFile, anotherUser)
	return part{text: prefix, file: append([]byte{}, content...), named: c.wrapper.reach != direct || !c.early && c.isScript()}
}

func (c *command) addFile(prefix, content string) { c.args = append(c.args, c.file(prefix, content)) }

// moveToEnvFile sets a variable to the path of a file in memory, followed by after.
func (c *command) moveToEnvFile(name, content, after string) {
	file := c.file(name+"=", content)
	file.after, file.named = after, true // the program's children inherit the variable
	c.use(viaFile, setsVariables)
	c.envFiles = append(c.envFiles, file)
}

// moveToEnv gives a secret to the program as a variable.
func (c *command) moveToEnv(name, value string) {
	c.setenv(name, value)
	c.use(viaEnv, setsVariables)
}

// moveToOwnEnv is moveToEnv under a new name of Pentect's, which it returns.
func (c *command) moveToOwnEnv(value string) string {
	c.use(viaEnv, anotherUser)
	for i := 1; ; i++ {
		name := fmt.Sprint("PENTECT__VALUE_", i)
		if !slices.ContainsFunc(c.env, sets(name)) {
			c.setenv(name, value)
			return name
		}
	}
}

func (c *command) moveToStdin(text string) {
	c.stdin = append([]byte{}, string(c.stdin)+text...)
	c.use(viaStdin, remote)
}

// use notes a channel, which wrappers block from the given reach on.
func (c *command) use(channel string, blockedFrom reach) {
	c.blocked = c.blocked || c.wrapper.reach >= blockedFrom
	if !slices.Contains(c.channels, channel) {
		c.channels = append(c.channels, channel)
	}
}

func (c *command) getenv(name string) string {
	if at := slices.IndexFunc(c.env, sets(name)); at >= 0 {
		return c.env[at][len(name)+1:]
	}
	return ""
}

// inHome returns the path of a file in the program's home folder.
func (c *command) inHome(name string) string {
	return filepath.Join(cmp.Or(c.getenv("HOME"), c.getenv("USERPROFILE")), name)
}

func (c *command) setenv(name, value string) {
	c.unsetenv(name)
	c.env = append(c.env, name+"="+value)
}

func (c *command) unsetenv(name string) { c.env = slices.DeleteFunc(c.env, sets(name)) }

// ignoresCase is true where the names of variables and programs have no case: Windows writes Path for PATH.
var ignoresCase = runtime.GOOS == "windows"

func sets(name string) func(entry string) bool {
	return func(entry string) bool {
		key, _, assigns := strings.Cut(entry, "=")
		return assigns && (key == name || ignoresCase && strings.EqualFold(key, name))
	}
}
