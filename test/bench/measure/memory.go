package measure

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

// PeakMB returns the most memory that a running Linux process has had resident.
func PeakMB(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(peak, &kibibytes)
	return kibibytes * 1024 / 1e6, err
}

// BrokerPID returns the process id of the benchmark's broker.
func (b *Bench) BrokerPID() (int, error) {
	output, err := b.Pentect("status", "--json").Output()
	if err != nil {
		return 0, err
	}
	var status struct{ PID int }
	err = json.Unmarshal(output, &status)
	return status.PID, err
}
