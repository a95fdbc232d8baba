package clients

import (
	"cmp"
	"maps"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"pentect/agent/gateway"
	"pentect/broker"
	"pentect/exec"
	"pentect/internal/envvar"
	"pentect/internal/fault"
	"pentect/project/publish"
)

const (
	mcpName    = "pentect"
	mcpCommand = "mcp"
	// mcpExec is the server's tool that each launcher turns off: it would run commands past the client's rules and sandbox.
	mcpExec = "exec"

	// envDepth counts the launchers above this one. An agent may start another, but not maxDepth of them in a chain.
	envDepth = envvar.InternalPrefix + "DEPTH"
	maxDepth = 5
	// envGateway tells a client how to get into the gateway, where it has no variable of its own for that.
	envGateway = envvar.InternalPrefix + "GATEWAY"
)

// launch is one run of a client.
type launch struct {
	client, program string
	args            arguments
	upstream        *url.URL // nil without --upstream
	home, workDir   string
	// operands are the words that may be the subcommand.
	operands arguments
	// otherFolders are those outside workDir in which the arguments let the agent work. adapter.route sets them.
	otherFolders []string
	// awsExport is gateway.Options.AWSExport.
	awsExport []string
	// agentDir is where the arguments have the agent start, if not in workDir.
	agentDir string
	// routeLater, which adapter.route may set, finds the upstreams that only a request can tell.
	routeLater func(p gateway.Provider, path string) *url.URL
	// routeArgs are the arguments that choose the provider, which a resumed conversation needs again.
	routeArgs []string
	summary   summary

	// The rest is set for adapter.configure.
	session *broker.Session
	gateway *gateway.Server
	env     environment
	dir     launchDir
	plan    plan
	// wrapsShell is false on Windows, where the gateway rewrites shell calls instead.
	wrapsShell bool
	cleanups   []func()
}

// Run runs the client behind a gateway of its own, and returns its exit status.
// With an error, the status is the one to exit with. args may have --upstream, and pentect is what came before the client's name.
func (c Client) Run(session *broker.Session, pentect, args []string) (int, error) {
	l, err := c.newLaunch(args)
	if err == nil {
		err = l.countDepth()
	}
	if err != nil {
		return fault.Status, err
	}
	if len(l.args) > 0 && slices.Contains(c.upkeep, l.args[0]) {
		err = exec.Replace(exec.Spec{Path: l.program, Args: append([]string{l.program}, l.args...), Env: os.Environ()})
		return exec.StatusOf(err), err
	}
	adapter := c.newAdapter()
	upstreams, err := adapter.route(l)
	if err != nil {
		session.Refused("the client's route cannot be protected")
		return fault.Status, err
	}
	// Clients print the edits that they make. A terminal is the user's own, but anything else is a log.
	unmasked := adapter.servesProgram(l) || term.IsTerminal(int(os.Stdout.Fd())) && !gateway.InCI()

	defer l.close()
	client, err := l.start(session, upstreams)
	if err == nil {
		err = adapter.configure(l)
	}
	if err == nil {
		_, err = l.dir.write(planName, encode(l.plan))
	}
	if err != nil {
		return fault.Status, err
	}
	if term.IsTerminal(int(os.Stderr.Fd())) && !adapter.servesProgram(l) {
		defer l.summary.print(os.Stderr, client, slices.Concat(pentect, []string{c.Name}, l.routeArgs))
	}
	return client.GuardAfter(exec.Run(exec.Spec{
		Path: l.program, Args: append([]string{l.program}, l.args...), Env: l.env.list(), Unmasked: unmasked, MaskStdout: true,
	}, client))
}

// countDepth stops a launcher that keeps starting itself, through a shim that could not be told from the client.
func (l *launch) countDepth() error {
	depth, _ := strconv.Atoi(os.Getenv(envDepth))
	if depth >= maxDepth {
		return fault.New(l.program+" starts Pentect again, and not the client itself",
			"remove that script, and run `pentect shims install` in its place")
	}
	return os.Setenv(envDepth, strconv.Itoa(depth+1))
}

func (l *launch) start(session *broker.Session, upstreams routes) (*broker.Client, error) {
	l.session, l.wrapsShell = session, runtime.GOOS != "windows"
	client, err := session.ConnectAtTerminal()
	if err != nil {
		return nil, err
	}
	if err := client.Unlock(); err != nil {
		return nil, err
	}
	root := cmp.Or(session.Project, l.workDir)
	l.gateway, err = gateway.Start(gateway.Options{
		Session: session, Upstreams: upstreams, WrappedShell: l.wrapsShell, RestoreProse: gateway.ShowsValues(session), Watch: root,
		AWSExport: l.awsExport, WorkDir: l.agentDir, Route: l.routeLater, Observe: l.summary.observe,
	})
	if err != nil {
		return nil, err
	}
	l.onClose(func() { _ = l.gateway.Close() })
	for _, dir := range l.dotenvFolders() {
		if err := client.Watch(dir); err != nil {
			return nil, err
		}
	}
	if l.dir, err = newLaunchDir(session.Dirs.Run); err != nil {
		return nil, err
	}
	l.onClose(l.dir.remove)
	if err := publish.WriteGuard(session.Dirs.Run); err != nil {
		return nil, err
	}

	l.env = currentEnvironment()
	l.plan = plan{Version: planVersion, Client: l.client, Session: environment{envvar.Launcher: l.client}, Steering: environment{}}
	for _, entry := range session.Env() {
		name, value, _ := strings.Cut(entry, "=")
		l.plan.Session[name] = value
	}
	for _, name := range steeringVariables {
		l.plan.Steering[name] = l.env[name]
		if value := l.env[name]; value != "" && strings.HasPrefix(name, "XDG_") {
			l.plan.Session[name] = value
		}
	}
	maps.Copy(l.env, l.plan.Session)
	// Requests for the gateway are not yet masked, so no proxy may get them.
	exempt := gateway.ExemptLoopback(l.env["NO_PROXY"], l.env["no_proxy"])
	l.env["NO_PROXY"], l.env["no_proxy"] = exempt, exempt
	return client, nil
}

func (l *launch) onClose(cleanup func()) { l.cleanups = append(l.cleanups, cleanup) }

func (l *launch) close() {
	for _, cleanup := range slices.Backward(l.cleanups) {
		cleanup()
	}
}

// replace sets a variable for the client alone. Its commands get original, or nothing if that is empty.
func (l *launch) replace(name, value, original string) {
	l.hide(name, original)
	l.env[name] = value
}

// hide is replace for a variable that the client sets by itself.
func (l *launch) hide(name, original string) {
	l.plan.Hidden = append(l.plan.Hidden, name)
	if original != "" {
		l.env[originalPrefix+name] = original
	}
}

// shimPath puts stand-ins for shells first on the client's PATH.
func (l *launch) shimPath(shells ...string) error {
	l.env["PATH"] = l.dir.bin() + string(os.PathListSeparator) + l.env["PATH"]
	return l.dir.shims(shells...)
}

// serveHooks answers the client's PreToolUse hook, and opens the way into its sandbox.
func (l *launch) serveHooks(redirect func() bool) error {
	relay, err := newRelay(l.session, l.dir)
	if err != nil {
		return err
	}
	l.onClose(relay.close)
	l.plan.Relay = relay.dir
	listener, err := hookAddress(l.dir.path).Listen()
	if err != nil {
		return err
	}
	l.onClose(func() { _ = listener.Close() })
	go (&hookServer{gateway: l.gateway, relay: relay, dir: l.dir, redirect: redirect}).serve(listener)
	return nil
}

type mcpServer struct {
	Command string      `json:"command"`
	Args    []string    `json:"args"`
	Env     environment `json:"env"`
}

func (l *launch) mcpServer() mcpServer {
	return mcpServer{l.dir.self, []string{mcpCommand}, l.plan.Session}
}
