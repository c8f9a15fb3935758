// Package guard holds the internal tools by which a person oversees agents:
// the audit log, statistics, verdicts and consent. None is offered to agents.
package guard

import (
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/guard/consent"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/tool"
)

// Tools returns them all.
func Tools(file *config.File, judge *policy.Policy, broker *consent.Broker, log *audit.Log) []tool.Tool {
	return []tool.Tool{
		auditQuery(log), auditStats(log), policyCheck(file, judge),
		consentList(broker), consentAnswer(broker, log), doctorGuard(file, judge),
	}
}
