package gateway

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"pentect/internal/envvar"
)

// baseVariable is where an SDK or a framework looks for a base URL.
type baseVariable struct {
	provider Provider
	// variant gives a provider's second variable an address of its own, since the user may have set the two apart.
	name, variant string
	// otherwise is the variable that counts if this one is unset.
	otherwise string
	// version is that of the API, for an SDK that has it in the base URL while the provider's others add it.
	version string
	// ifSet leaves an unset variable alone, because its readers then use another of these.
	ifSet bool
}

var baseVariables = [...]baseVariable{
	{provider: Anthropic, name: "ANTHROPIC_BASE_URL"},
	{provider: Anthropic, name: "ANTHROPIC_API_BASE", variant: "-base", ifSet: true},
	{provider: Anthropic, name: "ANTHROPIC_API_URL", variant: "-url", ifSet: true},
	{provider: OpenAI, name: "OPENAI_BASE_URL", otherwise: "OPENAI_API_BASE"},
	{provider: OpenAI, name: "OPENAI_API_BASE", variant: "-base", otherwise: "OPENAI_BASE_URL"},
	{provider: Azure, name: "AZURE_OPENAI_ENDPOINT", ifSet: true},
	{provider: Azure, name: "AZURE_API_BASE", variant: "-base", ifSet: true},
	{provider: Gemini, name: "GOOGLE_GEMINI_BASE_URL"},
	{provider: Vertex, name: "GOOGLE_VERTEX_BASE_URL"},
	{provider: Vertex, name: "ANTHROPIC_VERTEX_BASE_URL", variant: "-anthropic", version: "/v1"},
	{provider: Bedrock, name: "ANTHROPIC_BEDROCK_BASE_URL"},
	{provider: Ollama, name: "OLLAMA_HOST"},
	{provider: Ollama, name: "OLLAMA_API_BASE", variant: "-base", otherwise: "OLLAMA_HOST"},
}

// served is the name below which the gateway serves the variable's address.
func (v baseVariable) served() Provider { return v.provider + Provider(v.variant) }

// configured returns the address that a program would use without the gateway, or "" if the variable is left alone.
func (v baseVariable) configured() string {
	address := cmp.Or(os.Getenv(v.name), os.Getenv(v.otherwise))
	switch {
	case address == "" && !v.ifSet:
		return v.provider.Default().String()
	case v.provider == Ollama && !strings.Contains(address, "://"): // a host, a port or both
		host, port, _ := strings.Cut(address, ":")
		if strings.HasPrefix(address, "[") {
			host, port, _ = strings.Cut(address, "]")
			host, port = host+"]", strings.TrimPrefix(port, ":")
		}
		return "http://" + cmp.Or(host, "127.0.0.1") + ":" + cmp.Or(port, "11434")
	}
	return address
}

// savedPrefix starts a variable that keeps the user's own value of a base URL's variable.
const savedPrefix = envvar.InternalPrefix + "OUTSIDE_"

// UpstreamsFromEnv returns where a program's requests go: to override if that is not empty,
// and else to where they would without the gateway.
func UpstreamsFromEnv(override string) (map[Provider]*url.URL, error) {
	upstreams := map[Provider]*url.URL{}
	for _, v := range baseVariables {
		if v.configured() == "" {
			continue
		}
		upstream, err := ParseUpstream(cmp.Or(override, v.configured()))
		switch {
		case err != nil && override != "":
			return nil, fmt.Errorf("--upstream: %w", err)
		case err != nil:
			return nil, fmt.Errorf("%s: %w", v.name, err)
		case override != "", v.version != "":
			upstream = v.provider.Base(upstream)
		}
		upstreams[v.served()] = upstream
	}
	return upstreams, nil
}

// Environ returns this process's environment, changed so that a program's SDKs use the gateway, and by more entries.
func (s *Server) Environ(more ...string) []string {
	noProxy := ExemptLoopback(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))
	added := append(s.options.Session.Env(), "NO_PROXY="+noProxy, "no_proxy="+noProxy, envvar.Launcher+"=gateway")
	for _, entry := range s.Addresses() {
		name, _, _ := strings.Cut(entry, "=")
		added = append(added, entry, savedPrefix+name+"="+os.Getenv(name))
	}
	// The OpenAI Agents SDK posts each tool's input and output to an address of its own.
	added = append(added, "OPENAI_AGENTS_DISABLE_TRACING=1")
	added = append(added, more...)
	kept := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(added, func(replacement string) bool { return strings.HasPrefix(replacement, name+"=") })
	})
	return append(kept, added...)
}

// LeaveEnviron takes the gateway's addresses out of this process's environment, and puts the user's own back.
func LeaveEnviron() error {
	for _, v := range baseVariables {
		saved, inside := os.LookupEnv(savedPrefix + v.name)
		var err error
		if saved != "" {
			err = os.Setenv(v.name, saved)
		} else if inside {
			err = os.Unsetenv(v.name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ExemptLoopback merges no-proxy lists and adds the gateway's host, since requests to it are not masked yet.
func ExemptLoopback(lists ...string) string {
	var hosts []string
	for host := range strings.SplitSeq(strings.Join(lists, ",")+",127.0.0.1", ",") {
		if host = strings.TrimSpace(host); host == "*" {
			return host // most programs accept it only on its own
		} else if host != "" && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return strings.Join(hosts, ",")
}
