// Package fault holds the errors that callers see: a stable code and a
// message that says what to do next. It knows nothing of tools or transports.
package fault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// Code is the machine-readable kind of a failure.
type Code string

// The codes are part of the public interface.
const (
	InvalidArgument    Code = "INVALID_ARGUMENT"
	NotFound           Code = "NOT_FOUND"
	AlreadyExists      Code = "ALREADY_EXISTS"
	IsDirectory        Code = "IS_DIRECTORY"
	PermissionDenied   Code = "PERMISSION_DENIED"
	PolicyDenied       Code = "POLICY_DENIED"
	ConsentDenied      Code = "CONSENT_DENIED"
	ConsentPending     Code = "CONSENT_PENDING"
	ConsentUnavailable Code = "CONSENT_UNAVAILABLE"
	Busy               Code = "BUSY"
	Conflict           Code = "CONFLICT"
	NoMatch            Code = "NO_MATCH"
	Ambiguous          Code = "AMBIGUOUS"
	PortInUse          Code = "PORT_IN_USE"
	NotOwned           Code = "NOT_OWNED"
	NotReady           Code = "NOT_READY"
	TooLarge           Code = "TOO_LARGE"
	Unavailable        Code = "UNAVAILABLE"
	Cancelled          Code = "CANCELLED"
	OutcomeUnknown     Code = "OUTCOME_UNKNOWN"
	Internal           Code = "INTERNAL"
)

// Error is a failure as the caller sees it.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Details are facts that a program may act on, such as a port's holder.
	Details map[string]any `json:"details,omitempty"`

	cause error
}

// New returns an error with a formatted message. A %w verb keeps its cause.
func New(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: errors.Unwrap(err)}
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// With adds one detail and returns e.
func (e *Error) With(key string, value any) *Error {
	if e.Details == nil {
		e.Details = map[string]any{}
	}
	e.Details[key] = value
	return e
}

// Is reports whether err, seen as a fault, has this code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}

// From gives a non-nil error its code, and the OS's errors their remedy.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return New(NotFound, "%w. Check the path.", err)
	case errors.Is(err, fs.ErrExist):
		return New(AlreadyExists, "%w. Choose another name.", err)
	case errors.Is(err, syscall.EISDIR):
		return New(IsDirectory, "%w. Name a file.", err)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return New(PermissionDenied, "%w. The system refused it; check the owner and mode.", err)
	case errors.Is(err, syscall.ENAMETOOLONG), errors.Is(err, syscall.ELOOP):
		return New(InvalidArgument, "%w. Check the path.", err)
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return New(Unavailable, "%w. Free some disk space and try again.", err)
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return New(Unavailable, "%w. Close some sessions, or raise the limit on open files.", err)
	case errors.Is(err, context.DeadlineExceeded):
		return New(Cancelled, "The call ran out of time (%w). Ask for less at once, or raise --max-wait.", err)
	case errors.Is(err, context.Canceled):
		return New(Cancelled, "The call was cancelled (%w).", err)
	}
	return New(Internal, "%w. If it happens again, see daemon.log in Deskrig's home folder.", err)
}
