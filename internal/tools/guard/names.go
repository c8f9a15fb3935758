package guard

import "github.com/deskrig/deskrig/internal/tool"

// The tools that Go code calls.
const (
	AuditQuery    tool.Name[QueryInput, Entries]   = "audit_query"
	AuditStats    tool.Name[StatsInput, Stats]     = "audit_stats"
	ListQuestions tool.Name[tool.None, Questions]  = "consent_list"
	Answer        tool.Name[AnswerInput, Answered] = "consent_answer"
	PolicyCheck   tool.Name[CheckInput, Check]     = "policy_check"
)
