package publish

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"pentect/broker"
	"pentect/internal/config"
	"pentect/internal/envvar"
	"pentect/internal/fault"
	"pentect/internal/home"
)

// Only git knows what a commit holds, and anything may start git. So an agent's command gets two things in its
// environment, and git.sh is the text of both:
//
//   - core.hooksPath names hooks that run the repository's own, and then the check. This reaches any git, also /usr/bin/git.
//   - PATH starts with a stand-in for git. It takes that setting away where no commit is made, so that
//     `git config core.hooksPath` and `pre-commit install` see the repository as it is. Elsewhere it gives the setting
//     again as the last -c, which then beats the caller's `-c core.hooksPath=/dev/null`.
//
// The files outlast the launcher, since a daemon keeps its environment and CMake remembers where it found git.

//go:embed git.sh
var gitScript string

const (
	guardFolder = "git-guard"
	// hookNames are all of git's but push-to-checkout, whose mere presence changes what git does.
	hookNames = `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg
		post-commit pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive post-update
		reference-transaction pre-auto-gc post-rewrite sendemail-validate post-index-change
		p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit`

	// envOrigin holds an origin, and envProgram the path of this program.
	envOrigin  = envvar.InternalPrefix + "COMMITS"
	envProgram = envOrigin + "_PROGRAM"
	// envStandIn is the folder of the stand-in for git, if PATH has it.
	envStandIn = envOrigin + "_PATH"
)

// RestorePath is shell text that puts the stand-in for git first again, after something has set PATH anew.
const RestorePath = `PATH="${` + envStandIn + `:+$` + envStandIn + `:}$PATH"`

// origin leads a hook back to the agent's session, whatever HOME and folder git has been given since.
type origin struct {
	Session, Profile, Project string
	Dirs                      home.Dirs
	Relay                     string `json:",omitempty"`
}

// GuardGit returns the variables with which git checks a command's commits and tags. getenv reads the command's others.
func GuardGit(session *broker.Session, getenv func(name string) string) ([]string, error) {
	self, err := os.Executable()
	if err := errors.Join(err, WriteGuard(session.Dirs.Run)); err != nil {
		return nil, err
	}
	dir := filepath.Join(session.Dirs.Run, guardFolder)
	from, _ := json.Marshal(origin{session.Name, session.Profile, session.Project, session.Dirs, os.Getenv(broker.EnvRelay)})
	setting, _ := hooksSettings(dir)
	settings := strings.TrimSpace(strings.ReplaceAll(getenv("GIT_CONFIG_PARAMETERS"), setting, "") + " " + setting)
	env := []string{envOrigin + "=" + string(from), envProgram + "=" + filepath.ToSlash(self), "GIT_CONFIG_PARAMETERS=" + settings}

	bin := filepath.Join(dir, "bin")
	path := slices.DeleteFunc(filepath.SplitList(getenv("PATH")), func(folder string) bool { return folder == bin })
	// Windows starts no shell script, and a machine without git must not seem to have it.
	if runtime.GOOS == "windows" || strings.Contains(bin, ":") || findGit(path) == "" {
		return env, nil
	}
	return append(env, envStandIn+"="+bin, "PATH="+bin+":"+strings.Join(path, ":")), nil
}

// uncheckedCommit matches a command that commits after `env -i`, or that gives other hooks to a git with a full path.
var uncheckedCommit = sync.OnceValue(func() *regexp.Regexp {
	const start, words = `(?:^|[;&|(\n]| -l?c (?:-- )?|eval ')\s*`, `(?:[^\s;&|]+ +)*`
	const emptied = `(?:\S*/)?env +(?:-i?|--ignore-environment) +` + words + `(?:\S*/)?git +`
	const otherHooks = `/\S*/git +` + words + `-c +core\.hooksPath=\S* +`
	return regexp.MustCompile(start + `(?:` + emptied + `|` + otherHooks + `)` + words + `commit(?:$|[\s';&|)])`)
})

// CheckCommand refuses a command, or a shell's text, that plainly commits where GuardGit's variables do not reach.
func CheckCommand(args []string) error {
	text := strings.Join(args, " ")
	mayMatch := strings.Contains(text, "commit") && (strings.Contains(text, "env ") || strings.Contains(text, "hooksPath"))
	if !mayMatch || !uncheckedCommit().MatchString(text) {
		return nil
	}
	return fault.New("this commit could not be checked for secrets", "start git by its plain name, and without env -i")
}

// findGit returns the first real git in the folders, or "".
func findGit(folders []string) string {
	for _, folder := range folders {
		if path, err := exec.LookPath(folder + "/git"); err == nil && !IsGitStandIn(path) {
			return path
		}
	}
	return ""
}

// rememberGit notes a git for the stand-in to start when none follows it on PATH. It keeps the first that it has found,
// since a later one may be a wrapper that starts the stand-in.
func rememberGit(dir string) {
	file := filepath.Join(dir, "real-git")
	noted, _ := os.ReadFile(file)
	if isExecutable(string(noted)) {
		return
	}
	if git := findGit(filepath.SplitList(os.Getenv("PATH"))); filepath.IsAbs(git) {
		_ = writeProgram(file, []byte(git)) // without it, the stand-in takes the first on PATH
	}
}

// IsGitStandIn reports whether the program at path is the script that stands in for git.
func IsGitStandIn(path string) bool { return strings.HasSuffix(path, "/"+guardFolder+"/bin/git") }

// hooksSettings returns the entry of GIT_CONFIG_PARAMETERS that every git reads, and the one that -c makes since 2.31.
func hooksSettings(dir string) (inherited, given string) {
	hooks := filepath.ToSlash(dir) + "/hooks"
	return quoteAsGit("core.hooksPath=" + hooks), "'core.hooksPath'=" + quoteAsGit(hooks)
}

// quoteAsGit gives a word that sh reads too.
func quoteAsGit(word string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(word) + "'"
}

// WriteGuard makes the files that GuardGit names, and mends any that an installer of hooks has replaced.
// A sandbox cannot write below runDir, so a launcher calls it beforehand.
func WriteGuard(runDir string) error {
	dir := filepath.Join(runDir, guardFolder)
	inherited, given := hooksSettings(dir)
	header := fmt.Appendf(nil, "#!/bin/sh\npentect_dir=%s\npentect_inherited=%s\npentect_given=%s\n",
		quoteAsGit(filepath.ToSlash(dir)), quoteAsGit(inherited), quoteAsGit(given))
	script := slices.Concat(header, []byte(gitScript))
	paths := []string{filepath.Join(dir, "bin", "git")}
	for name := range strings.FieldsSeq(hookNames) {
		paths = append(paths, filepath.Join(dir, "hooks", name))
	}
	for _, path := range paths {
		present, _ := os.ReadFile(path)
		isOurs := bytes.HasPrefix(present, header) && isExecutable(path)
		if isOurs && bytes.Equal(present, script) {
			continue
		}
		// In a sandbox, the script of another version has to do.
		if err := writeProgram(path, script); err != nil && !isOurs {
			return fault.WithHint(fmt.Errorf("cannot prepare the check of an agent's commits: %w", err),
				"if the command is in a sandbox, ask the user to start the client again")
		}
	}
	rememberGit(dir)
	return nil
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.Mode()&0o100 != 0 || runtime.GOOS == "windows")
}

// writeProgram never leaves at path a file that is not executable, which git would pass over.
func writeProgram(path string, script []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(script)
	if err := errors.Join(err, draft.Close(), os.Chmod(draft.Name(), 0o700)); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// ConnectFromHook reaches the broker of the agent whose command has started git. It starts none, since a new one
// would not know the values that ended with the last, and would pass a commit of them.
func ConnectFromHook() (client *broker.Client, err error) {
	var from origin
	if err := json.Unmarshal([]byte(os.Getenv(envOrigin)), &from); err != nil {
		return nil, errors.New("the commit cannot be checked, because " + envOrigin + " is not as Pentect set it")
	}
	session := &broker.Session{Name: from.Session, Profile: from.Profile, Project: from.Project, Dirs: from.Dirs}
	if session.Config, _, err = config.Load(from.Dirs.Config, from.Project); err != nil {
		return nil, err
	}
	if err := os.Setenv(broker.EnvRelay, from.Relay); err != nil {
		return nil, err
	}
	session.Silence()
	client, err = session.ConnectRunning()
	if errors.Is(err, broker.ErrNotRunning) {
		return nil, fault.New("the commit cannot be checked, because the agent's session has ended", "commit from a terminal of your own")
	}
	if err != nil {
		return nil, err
	}
	return client, client.CheckMasksKept()
}
