package companion

import (
	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/tool"
)

// The tools that Go code calls.
const (
	Peek           tool.Name[tool.None, Offer]                = "companion_task_pending"
	StopSpeech     tool.Name[tool.None, tool.None]            = "speech_stop"
	StopTalk       tool.Name[tool.None, TalkState]            = "talk_stop"
	StartTalk      tool.Name[tool.None, TalkState]            = "talk_start"
	Complete       tool.Name[CompleteInput, Completed]        = "companion_task_complete"
	ReportProgress tool.Name[ProgressInput, tool.None]        = "companion_task_progress"
	Speak          tool.Name[SpeakInput, Spoken]              = "companion_speak"
	FollowFrames   tool.Name[FollowFramesInput, tool.Content] = "frame_follow"
	Send           tool.Name[SendInput, tasks.Task]           = "task_send"
	Resend         tool.Name[TaskID, tasks.Task]              = "task_resend"
	Cancel         tool.Name[CancelInput, tasks.Task]         = "task_cancel"
	AwaitStep      tool.Name[FollowInput, tasks.Task]         = "task_follow"
	List           tool.Name[ListInput, Listing]              = "task_list"
	ConnectAndWait tool.Name[ConnectInput, Waited]            = "companion_socket_connect_and_wait"
	Accompany      tool.Name[tool.None, tool.Content]         = "companion_follow"
	ConfirmSpeech  tool.Name[SpeechID, tool.None]             = "speech_done"
)
