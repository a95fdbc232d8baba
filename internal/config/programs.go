package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Program is a user's own row of the program table. docs/reference/arguments.md describes it.
type Program struct {
	// Name holds the program's names, separated by spaces.
	Name string `toml:"name"`
	// Command limits the row to subcommands, as in "login, token add".
	Command string `toml:"command"`
	Move
	// Wraps says that the program's first operand is another program, which it runs.
	Wraps      bool   `toml:"wraps"`
	WritesData bool   `toml:"writes_data"`
	Hint       string `toml:"hint"`
}

// Move says where a secret may stand among a program's arguments, and how the program gets it instead.
//
//	{At: "--from-literal", Form: "{key}={value}", Args: "--from-file {key}={file}"}
//
// turns --from-literal token=VALUE into --from-file token=/dev/fd/5.
type Move struct {
	// At lists options, as in "-p --password", and the word "operand". A final * stands for any rest of a name.
	At string `toml:"at"`
	// Form is the shape of the option's value. It ends in {value}, which is also the default.
	Form string `toml:"form"`
	// Unless is a regular expression for the values that the channel would change.
	Unless string `toml:"unless"`

	// Args take the option's place. In them, {file} is a file in memory and {var} the name of a new variable.
	Args string `toml:"args"`
	// Env lists variables to set, each as NAME, NAME={file} or NAME=TEXT.
	Env   string `toml:"env"`
	Stdin bool   `toml:"stdin"`
	// Text is what the file, the variable or stdin holds. The default is {value}.
	Text string `toml:"text"`
}

// Validate reports why a move would put the value in an argument, or lose it.
func (m Move) Validate() error {
	channels := strings.Count(m.Args+m.Env, "{file}") + strings.Count(m.Args, "{var}")
	for variable := range strings.FieldsSeq(m.Env) {
		if !strings.Contains(variable, "=") {
			channels++
		}
	}
	if m.Stdin {
		channels++
	}
	holdsValue := regexp.MustCompile(`\{(value|quoted|json|hcl)\}`).MatchString
	switch {
	case strings.TrimSpace(m.At) == "":
		return errors.New(`at must list the options that may hold a secret, as in at = "-p --password"`)
	case !regexp.MustCompile(`^((-\S+|operand)(\s+|$))+$`).MatchString(strings.TrimSpace(m.At)):
		return errors.New(`at can only list options, with their dashes, and the word "operand"`)
	case !regexp.MustCompile(`^([^{}]*(\{key\}[^{}]+)?\{value\})?$`).MatchString(m.Form):
		return errors.New(`form must end in {value}, as in "{key}={value}" or "pass:{value}"`)
	case holdsValue(m.Args + m.Env):
		return errors.New("only text can hold the value; use {file} or {var} in args, or a variable's name in env")
	case regexp.MustCompile(`\{file\}\S`).MatchString(m.Args + " " + m.Env):
		return errors.New("{file} must be the end of its argument")
	case channels != 1:
		return errors.New("give the value exactly one way: env, stdin, or {file} or {var} in args")
	case m.Text != "" && !holdsValue(m.Text):
		return errors.New("text must hold {value}, {quoted}, {json} or {hcl}")
	}
	if _, err := regexp.Compile(m.Unless); err != nil {
		return fmt.Errorf("unless: %w", err)
	}
	return nil
}

func (p Program) validate() error {
	if strings.TrimSpace(p.Name) == "" {
		return errors.New("name is missing")
	}
	if p.Move == (Move{}) {
		return nil
	}
	return p.Validate()
}

// programs applies the rows of the program table. A row decides where a secret goes, so a project can add none.
func (l *layer) programs(c *Config, rows []Program) {
	if len(rows) == 0 || !l.permits("programs", true) {
		return
	}
	for i, row := range rows {
		if err := row.validate(); err != nil {
			l.err = fmt.Errorf("%s: [[programs]] number %d: %w", l.path, i+1, err)
			return
		}
	}
	c.Programs = rows
}

// Programs returns the rows in the config in userDir. Load reports a config that cannot be read.
func Programs(userDir string) []Program {
	config, _, _ := Load(userDir, "")
	return config.Programs
}
