//go:build linux && soak

package evidence_test

import (
	"testing"

	"pentect/test/harness"
)

// TestCanariesInPowerShell is left to scripts/soak, since PowerShell is slow under strace.
func TestCanariesInPowerShell(t *testing.T) {
	w := newWatch(t)
	harness.Need(t, "pwsh")
	w.Env = append(w.Env, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
	w.run([]step{{`pentect exec --shell powershell 'Start-Transcript log.txt; Write-Host $env:PENTECT_TOKEN; /bin/true bystander
		$env:PENTECT_TOKEN | head -c 35 | sha256sum; throw $env:PENTECT_TOKEN'`, "DIGEST"}})
	w.requireNoLeak()
}
