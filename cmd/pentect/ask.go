package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"pentect/bindings"
	"pentect/broker"
	"pentect/internal/fault"
	"pentect/internal/proc"
	"pentect/project/ask"
)

type askCommands struct {
	Ask askCmd `cmd:"" help:"Take values from a person through a page in their browser."`
	MCP mcpCmd `cmd:"" name:"mcp" help:"Serve tools that let an agent ask for secrets and use them."`
}

type askCmd struct {
	Names     []string          `arg:"" optional:"" name:"name" help:"The names to ask for."`
	To        string            `help:"Also write the values to this dotenv file in the project." placeholder:"FILE"`
	Raw       bool              `help:"Make the one value the whole of that file."`
	Generate  []string          `help:"Add a random value under this name, unless the file has one." placeholder:"NAME"`
	Provider  map[string]string `help:"Link to this provider's key page and check the key's form." placeholder:"NAME=ID"`
	Format    map[string]string `help:"Check that the value is a url, uuid, pem, json or the like." placeholder:"NAME=FORMAT"`
	Reason    string            `help:"Why the values are needed, to show on the page." placeholder:"TEXT"`
	NoBrowser bool              `help:"Print the link on stderr instead of opening it."`
	keepFlag
	pageFlags
	jsonFlag
}

// pageFlags say how the person's browser reaches the page.
type pageFlags struct {
	Remote    bool   `help:"The browser is on another machine: wait 30 minutes, not 5."`
	Port      uint16 `help:"Serve the page on this port of 127.0.0.1." placeholder:"N"`
	PublicURL string `name:"public-url" help:"The https address at which your proxy publishes that port." placeholder:"URL"`
}

func (*askCmd) Help() string {
	return `Prints NAME=handle for each value.

Examples:

    pentect ask STRIPE_SECRET_KEY --keep
    pentect ask OPENAI_API_KEY DATABASE_URL --to .env
    pentect ask TLS_KEY --to certs/dev.key --raw`
}

func (c *askCmd) Run(a *app) error {
	spec, err := c.spec()
	if err != nil {
		return err
	}
	mode, err := c.prepare(a, spec)
	if err != nil {
		return err
	}
	pages, err := c.server(a, mode)
	if err != nil {
		return err
	}
	defer pages.Close()
	interrupted, stop := untilSignal()
	defer stop()
	request, err := pages.Open(spec)
	if err != nil {
		return err
	}
	context.AfterFunc(interrupted, func() { request.End(ask.Cancelled) })
	c.offer(request, pages.Forwarding())
	<-request.Done()
	if err := c.print(request.Result()); err != nil {
		return err
	}
	var refs []bindings.Ref
	for _, secret := range spec.Secrets {
		refs = append(refs, bindings.Named(secret.Name))
	}
	entries, _ := a.client.Peek(refs) // only notes depend on them
	if c.To == "" {
		noteSessionOnly(a.client, entries, mode)
	}
	proposePins(os.Stderr, entries)
	return nil
}

// prepare gets the store's key, if it will be needed, before the person types anything into the page.
func (c *askCmd) prepare(a *app, spec ask.Spec) (broker.KeepMode, error) {
	mode, err := c.mode(false)
	if err != nil {
		return mode, err
	}
	client, err := a.Client()
	if err != nil {
		return mode, err
	}
	var names []string
	for _, secret := range spec.Secrets {
		names = append(names, secret.Name)
	}
	return mode, prepareToKeep(client, mode, names...)
}

func (f pageFlags) server(a *app, keep broker.KeepMode) (*ask.Server, error) {
	session, err := a.Session()
	if err != nil {
		return nil, err
	}
	options, err := ask.SessionOptions(session, keep)
	if err = errors.Join(err, proc.Harden()); err != nil {
		return nil, err
	}
	options.Remote, options.Port, options.PublicURL = f.Remote, f.Port, f.PublicURL
	return ask.NewServer(options)
}

func untilSignal() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

func (c *askCmd) spec() (ask.Spec, error) {
	spec := ask.Spec{Asker: "A terminal command", Reason: c.Reason}
	if c.Raw {
		spec.Sink = ask.Sink{Kind: ask.SinkFile, Path: c.To}
	} else if c.To != "" {
		spec.Sink = ask.Sink{Kind: ask.SinkDotenv, Path: c.To}
	}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(c.Provider)), maps.Keys(c.Format)) {
		if !slices.Contains(c.Names, name) {
			return spec, fault.New("--provider or --format is given for a name that is not asked for", "spell the name as in the list of names")
		}
	}
	for _, name := range c.Names {
		spec.Secrets = append(spec.Secrets, ask.Secret{Name: name, Provider: c.Provider[name], Format: c.Format[name]})
	}
	for _, name := range c.Generate {
		if i := slices.Index(c.Names, name); i >= 0 {
			spec.Secrets[i].Generate = &ask.Generate{}
		} else {
			spec.Secrets = append(spec.Secrets, ask.Secret{Name: name, Generate: &ask.Generate{}})
		}
	}
	return spec, nil
}

func (c *askCmd) offer(request *ask.Request, forwarding string) {
	fmt.Fprintf(os.Stderr, "Waiting %.0f minutes for an answer. The page shows the code %s.\n", time.Until(request.Deadline).Minutes(), request.Code)
	if !c.NoBrowser {
		err := ask.OpenBrowser(request.Link)
		if err == nil {
			err = request.AwaitBrowser()
		}
		if err == nil {
			return
		}
		fault.Warn(os.Stderr, err.Error())
	}
	if forwarding != "" {
		forwarding = " (" + forwarding + ")"
	}
	fmt.Fprintf(os.Stderr, "Open this link%s:\n\n  %s\n\n", forwarding, request.Link)
}

func (c *askCmd) print(result ask.Result) (err error) {
	if c.JSON {
		err = printJSON(result)
	}
	switch {
	case result.Cause == ask.TimedOut:
		return fault.New("nobody answered in time, so nothing was stored", "run the command again")
	case result.Status != ask.Written:
		return fmt.Errorf("the request was %s, so nothing was stored", result.Cause)
	case c.JSON:
		return err
	}
	for _, secret := range result.Secrets {
		if secret.Kept {
			fault.Warn(os.Stderr, fmt.Sprintf("%s has a value for %s already, which stays as it is", cmp.Or(result.File, "the session"), secret.Name))
		}
		if _, err := fmt.Printf("%s=%s\n", bindings.Label(secret.Name), secret.Handle); err != nil {
			return err
		}
	}
	return nil
}
