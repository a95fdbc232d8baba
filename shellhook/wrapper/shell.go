package wrapper

import (
	"os"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker"
	"pentect/project/publish"
	"pentect/shellhook"
	"pentect/shellhook/gate"
)

// prepare tells the gate which secrets the command gets without a reference, and has it make the command ready.
func prepare(client *broker.Client, command shellhook.Command, language string, options *Options) (*shellhook.Launch, error) {
	if shellhook.IsAgents() {
		// Launch looks too, but by then the text may be rewritten.
		if err := publish.CheckCommand(append([]string{command.Script + "\n"}, command.Args...)); err != nil {
			return nil, err
		}
	}
	run, err := shellhook.NewRun(client.Session(), client)
	if err != nil {
		return nil, err
	}
	options.Catalog, run.Place = run.Catalog, run.Place.ForAgent(client)
	run.IsClean = gate.CheckAhead(client, run)
	assigned, err := parseAssignments("--env", options.Env)
	if err != nil {
		return nil, err
	}
	command.Variables = map[string]bindings.Ref{}
	for _, declared := range options.Declared {
		if declared.File == "" {
			command.Variables[declared.Variable] = bindings.Ref{Name: declared.Name}
		}
	}
	for _, w := range assigned {
		command.Variables[w.variable] = w.ref
	}
	var given []bindings.Ref
	for _, w := range assigned {
		given = append(given, w.ref)
	}
	var input []bindings.Ref
	if ref, err := bindings.ParseRef(options.SecretStdin); err == nil {
		input = append(input, ref)
	}
	if err := run.Catalog.CheckDestination(command.Args, append(given, input...)...); err != nil {
		return nil, err
	}
	if err := run.Catalog.CheckStandIns(command.Args, func(int) []bindings.Ref { return input }, command.Variables); err != nil {
		return nil, err
	}
	command.HasSecrets = len(options.Declared)+len(options.Env)+len(options.EnvFiles)+len(options.SecretFiles) > 0 || options.SecretStdin != ""
	if !command.HasSecrets {
		command.HasSecrets, err = inheritsSecret(client, command)
	}
	if err != nil {
		return nil, err
	}
	return gate.Prepare(command, language, run)
}

// inheritsSecret reports whether shell text expands a variable in which this process got one of the session's secrets.
func inheritsSecret(client *broker.Client, command shellhook.Command) (bool, error) {
	text := command.Script
	if shell, ok := shellhook.FindShell(command.Args); ok && shell.Source == shellhook.FromArgument {
		text = command.Args[shell.Operand]
	}
	values := []string{""} // the first word of a search is the program
	for _, rest := range strings.Split(text, "$")[1:] {
		rest = strings.TrimPrefix(rest, "{")
		name := rest[:len(rest)-len(strings.TrimLeftFunc(rest, shellhook.InName))]
		if value := os.Getenv(name); value != "" && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	if len(values) == 1 {
		return false, nil
	}
	labels, err := client.Search(values, nil)
	return strings.Join(labels, "") != "", err
}
