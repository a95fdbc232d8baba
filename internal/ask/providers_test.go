package ask

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"pentect/test/harness"
)

func TestProviderLinksLeadToTheirOwnDomains(t *testing.T) {
	otherDomains := map[string]string{"aws": "amazon", "datadog": "datadoghq", "gemini": "google", "npm": "npmjs", "square": "squareup", "xai": "x"}
	if len(providers) < 40 || len(slices.Compact(ProviderIDs())) != len(providers) || !slices.IsSorted(ProviderIDs()) {
		t.Errorf("want at least 40 distinct providers in order, got %v", ProviderIDs())
	}
	for _, p := range providers {
		link, err := url.Parse(p.keysURL)
		harness.Check(t, err)
		labels := strings.Split(link.Host, ".")
		if domain := labels[len(labels)-2]; link.Scheme != "https" || link.User != nil || link.RawQuery != "" || domain != p.id && domain != otherDomains[p.id] {
			t.Errorf("%s links to %s", p.id, p.keysURL)
		}
		for variable := range strings.FieldsSeq(p.variables) {
			harness.Equal(t, impliedProvider(variable).id, p.id)
		}
	}
}

func TestThePageChecksEveryShape(t *testing.T) {
	for _, shape := range Shapes() {
		harness.Contains(t, checksScript, "\n  "+shape+": [")
	}
}

func TestLongFoldersAreShortened(t *testing.T) {
	exact := "/" + strings.Repeat("é", 31)
	harness.Equal(t, shorten(exact), exact)
	harness.Equal(t, shorten("/a"+exact), "…"+exact[1:])
	harness.Equal(t, shorten("/home/someone/work/clients/acme/storefront"), "…/work/clients/acme/storefront")
}
