package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"pentect/agent/gateway"
	"pentect/exec"
	"pentect/internal/fault"
	"pentect/project/publish"
)

type gatewayCommands struct {
	Gateway gatewayCmd `cmd:"" help:"Run any program that calls an AI provider, with no secret reaching the provider."`

	OutsideGateway outsideGateway `hidden:""`
}

// outsideGateway is on the model's commands, to keep the gateway's address and token from them.
type outsideGateway bool

func (outsideGateway) BeforeApply() error { return gateway.LeaveEnviron() }

type gatewayCmd struct {
	Command  []string `arg:"" optional:"" sep:"none" passthrough:"partial" help:"A program and its arguments."`
	Upstream string   `placeholder:"URL" help:"The provider's address, in place of the usual or the configured one."`
	Serve    bool     `help:"Run no program, and serve at the project's standing address until interrupted."`
	Renew    bool     `help:"With --serve, choose a new port and token."`
}

func (*gatewayCmd) Help() string {
	return `The program finds the gateway in ANTHROPIC_BASE_URL, OPENAI_BASE_URL, GOOGLE_GEMINI_BASE_URL, OLLAMA_HOST and the like. The project's .env files are imported first. The status is the program's own, or 125 if Pentect refuses or fails.

Examples:

    pentect gateway -- python3 agent.py
    pentect gateway --upstream http://127.0.0.1:11434 -- ./my-agent
    pentect gateway --serve`
}

func (c *gatewayCmd) Run(a *app) error {
	args := c.Command
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if c.Serve == (len(args) > 0) || c.Renew && !c.Serve {
		return fault.New("gateway needs a program to run, or else --serve",
			"pentect gateway [--upstream URL] -- PROGRAM ARG...\npentect gateway [--upstream URL] --serve [--renew]")
	}
	upstreams, err := gateway.UpstreamsFromEnv(c.Upstream)
	if err != nil {
		return err
	}
	client, err := a.Client()
	if err != nil {
		return err
	}
	session := client.Session()
	options := gateway.Options{
		Session: session, Upstreams: upstreams, RestoreProse: gateway.ShowsValues(session),
		Watch: cmp.Or(session.Project, "."), ExecFlags: []string{"--outside-gateway"},
	}
	if c.Serve {
		return c.serve(a, options)
	}
	path, err := exec.Find(args[0], os.Getenv("PATH"))
	if err != nil {
		return exit(exec.StatusOf(err), err)
	}
	server, err := gateway.Start(options)
	if err != nil {
		return err
	}
	defer server.Close()
	guard, err := publish.GuardGit(session, os.Getenv)
	if err != nil {
		return err
	}
	return exit(client.GuardAfter(exec.Run(exec.Spec{Path: path, Args: args, Env: server.Environ(guard...), Unmasked: true}, client)))
}

func (c *gatewayCmd) serve(a *app, options gateway.Options) (err error) {
	if err := a.refuseUnderLauncher("gateway --serve"); err != nil {
		return err
	}
	if options.Listener, options.Token, err = gateway.ListenStanding(options.Session, c.Renew); err != nil {
		return err
	}
	for _, upstream := range options.Upstreams {
		if upstream.Host == options.Listener.Addr().String() {
			return fault.New("a provider's address is this gateway's own",
				"start it in a shell that has not set the variables that it prints, or give --upstream")
		}
	}
	server, err := gateway.Start(options)
	if err != nil {
		return err
	}
	defer server.Close()
	ctx, stop := untilSignal()
	defer stop()
	fmt.Println(strings.Join(server.Addresses(), "\n"))
	fmt.Fprintln(os.Stderr, "pentect: serving until interrupted. The addresses stay the same for this project; do not commit them.")
	<-ctx.Done()
	return nil
}
