// Package wrapper is `pentect exec`: it has a command's text rewritten, puts
// each value in the channel that was asked for, and runs the result.
package wrapper

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/term"

	"pentect/broker"
	"pentect/exec"
	"pentect/exec/argv"
	"pentect/exec/pinned"
	"pentect/internal/envvar"
	"pentect/internal/fault"
	"pentect/project/publish"
	"pentect/shellhook"
	"pentect/shellhook/gate"
)

// Options are the flags of exec, as the user wrote them.
type Options struct {
	// Env holds NAME or NAME=REF, and SecretFiles NAME=REF.
	Env, EnvFiles, SecretFiles []string
	SecretStdin                string
	RawStdout, MaskStdout      bool
	// Declared are the names that `pentect run` passes. The flags override them.
	Declared []Declared

	// Again is the user's pentect command, for messages. A flag may follow its first word.
	Again []string
	// Environ replaces this process's environment as the base of the child's, if not nil.
	Environ []string
	// Catalog, if not nil, is the one with which a launch was prepared.
	Catalog *shellhook.Catalog
}

// Declared is a manifest's name, and the variable that gets its value.
type Declared struct {
	Variable, Name string
	// File, if set, names a file that gets the value. The variable has its path.
	File string
}

// Run prepares and runs a command, and returns its exit status. With an error, the status is the one to exit with.
func Run(client *broker.Client, command shellhook.Command, language string, options Options) (int, error) {
	if options.SecretStdin == "" {
		command.Stdin = os.Stdin
	}
	launch, err := prepare(client, command, language, &options)
	if err != nil {
		if !argv.LogMisdirection(client, err) {
			client.Session().Refused("the command cannot be run safely")
		}
		return fault.Status, err
	}
	return Launch(client, launch, options)
}

// Launch is the second half of Run, for a command that is already prepared.
func Launch(client *broker.Client, launch *shellhook.Launch, options Options) (int, error) {
	d := &delivery{client: client, host: launch.Host, env: newEnvironment(options.Environ), proxy: pinned.ForWrapper(client)}
	defer d.close()
	spec, err := d.spec(launch, options)
	if err != nil {
		return exec.StatusOf(err), err
	}
	if launch.Link != nil {
		defer gate.Serve(client, *launch.Link)()
	}
	if shellhook.IsAgents() && mayCopyValues(launch, options) {
		spec.ReportsAfter = true
		defer publish.WarnOfWritten(client, time.Now())
	}
	status, err := exec.Run(spec, client)
	if launch.Link != nil && (status == gate.AbortedStatus || launch.Link.HasFailed()) {
		status = fault.Status
		d.proxy.End(pinned.NotRun) // the gate has said why
	}
	refused := d.proxy.HasRefused()
	d.proxy.End(status)
	if refused && status == 0 {
		status = fault.Status
	}
	return client.GuardAfter(status, err)
}

// mayCopyValues reports whether a command gets values, or names a file that has them.
func mayCopyValues(launch *shellhook.Launch, options Options) bool {
	given := len(launch.Values) + len(options.Declared) + len(options.Env) + len(options.EnvFiles)
	return launch.Link != nil || given > 0 || strings.Contains(strings.Join(launch.Args, " "), ".env")
}

func (d *delivery) spec(launch *shellhook.Launch, options Options) (spec exec.Spec, err error) {
	spec = exec.Spec{
		Args: launch.Args, Stdin: launch.Stdin, Files: launch.Files,
		RawStdout: options.RawStdout, MaskStdout: options.MaskStdout, Content: contentOf(launch), Again: options.Again,
		Companion: d.proxy,
	}
	if launch.Script != nil {
		spec.Again = commandForScript(launch.Script)
	}
	if options.RawStdout {
		if err := checkRawStdout(); err != nil {
			d.client.Session().Refused("raw stdout is not allowed here")
			return spec, err
		}
	}
	program := cmp.Or(launch.Program, launch.Args[0])
	// A name that is no program may be anything, such as a value in the wrong place, and stays out of the log.
	if _, err := exec.Find(program, d.env.get("PATH")); err == nil {
		d.program = filepath.Base(program)
		d.client.Session().Program = d.program
	}
	if err := d.deliver(launch, options, &spec); err != nil {
		return spec, err
	}
	d.env.add(launch.Env...)
	d.env.add(d.client.Session().Env()...)
	if shellhook.IsAgents() {
		guard, err := publish.GuardGit(d.client.Session(), d.env.get)
		if err := cmp.Or(err, publish.CheckCommand(launch.Args)); err != nil {
			return spec, err
		}
		d.env.add(guard...)
	}
	spec.Path, err = exec.Find(program, d.env.get("PATH"))
	if err == nil {
		err = d.startProxy(options.Catalog)
	}
	spec.Env = d.env.entries
	return spec, err
}

// startProxy does nothing unless the command has got a stand-in, or refers to a pinned secret.
func (d *delivery) startProxy(catalog *shellhook.Catalog) error {
	if catalog != nil && d.client.HasPins {
		asked, mentioned := catalog.Expected()
		d.proxy.Foresee(asked, true)
		d.proxy.Foresee(mentioned, false)
	}
	entries, err := d.proxy.Begin(d.env.entries)
	d.env.add(entries...)
	return err
}

func contentOf(launch *shellhook.Launch) exec.Content {
	switch {
	case launch.WritesData, argv.WritesData(launch.Args):
		return exec.Data
	case launch.MixesData:
		return exec.SomeData
	}
	return exec.Unknown
}

// commandForScript returns the exec command that runs a hooked script. It passes its flags on to the hook.
func commandForScript(script []string) []string {
	command := []string{"exec", "--"}
	_, err := exec.Find(script[0], "")
	if err != nil || !strings.Contains(script[0], "/") {
		command = append(command, "bash")
	}
	return append(command, script...)
}

func checkRawStdout() error {
	where := "on a terminal"
	if os.Getenv(envvar.Launcher) != "" {
		where = "under an AI client"
	} else if !term.IsTerminal(int(os.Stdout.Fd())) {
		return nil
	}
	return fault.New(fmt.Sprintf("--raw-stdout is refused %s, where it would show values", where),
		"redirect inside the script instead: pentect exec 'COMMAND > FILE'")
}
