# The person's aliases and options must not change how this file is read.
\builtin set +e
_dr_options=$-
\builtin shopt -q expand_aliases && _dr_aliases=-s || _dr_aliases=-u
[[ -o posix ]] && _dr_posix=-o || _dr_posix=+o
\builtin set +o posix
\builtin shopt -u expand_aliases
builtin set +avx

# Deskrig types only `\eval "$_dr"`. "&& :" carries a status past `set -e`.
_dr_dir=@DIR@
_dr='{ _dr_begin && \:; } 2>/dev/null; \builtin eval -- "$_dr_text"; { _dr_end && \:; } 2>/dev/null'

# A command that may change the shell runs within this, which would add a quarter to
# the time of the others. Descriptor 9 lets a hook see where stderr leads. The loop
# is for _dr_on_error to leave; the bash of macOS also drops the rest of an
# interrupted line only within one.
_dr_careful='{ _dr_guard "$(\builtin trap -p ERR)"; _dr_flush; _dr_started; } 9>&2 2>/dev/null
for _dr_once in 1; do { _dr_return && \:; } 2>/dev/null; \builtin eval -- "$_dr_command"; done
{ _dr_status=${_dr_failure:-$?}; _dr_check_syntax; _dr_review "$_dr_defines"; _dr_return && \:; } 9>&2 2>/dev/null'
_dr_careful=${_dr_careful//$'\n'/; }

_dr_return() { return "$_dr_status"; }

_dr_started() { builtin printf '\033]133;R;@NONCE@\a' >/dev/tty; }

_dr_begin() {
	_dr_status=$? _dr_defines=
	IFS= builtin read -r -d '' _dr_text <"$_dr_dir/command"
	[[ ! -s $_dr_dir/defines ]] || _dr_defines=1
	if [[ -n $_dr_defines${_dr_redirected-} || $BASH_VERSION == 3.* ]]; then
		_dr_command=$_dr_text _dr_text=$_dr_careful
		builtin export -n _dr_command _dr_text
	else
		_dr_started
	fi
	return "$_dr_status"
}

_dr_end() {
	_dr_status=$? _dr_ended=1 _dr_text= _dr_command=
	_dr_mark
	_dr_install
	return "$_dr_status"
}

_dr_mark() { builtin printf '\033]133;D;@NONCE@;%s;%s\a' "$_dr_status" "${PWD//[[:cntrl:]]/?}" >/dev/tty; }

# The eval of macOS's bash may succeed on text that does not parse.
_dr_check_syntax() {
	[[ $BASH_VERSION == 3.* && $_dr_status == 0 ]] || return 0
	[[ $(LC_ALL=C BASH_ENV= "$BASH" -O extglob -n "$_dr_dir/command" 2>&1) != *'syntax error'* ]] || _dr_status=2
}

# This deals with what a command may have changed. $1 says that it may have defined something.
_dr_review() {
	builtin set +e
	[[ -z ${_dr_guarded-} ]] || _dr_unguard
	_dr_flush
	_dr_writable || _dr_restart
	[[ -n $1 ]] || return 0
	{ builtin alias -p; builtin declare -f; } >|"$_dr_dir/definitions"
	_dr_variables
}

# Under `set -e` a failure ends the command rather than the shell: the trap leaves
# each function and sourced file in turn, and then the loop in $_dr_careful.
_dr_on_error='{ _dr_failure=$?
	if [[ $- != *e* || $BASH_SUBSHELL != 0 ]]; then _dr_failure=
	elif [[ -n ${BASH_SOURCE-} ]]; then \builtin return "$_dr_failure"
	else \builtin set +e; \builtin break 9999; fi; } 2>/dev/null'

# An ERR trap of the person's own, which only the caller can see, is left alone.
# The bash of macOS would go on after a sourced file that the trap has left.
_dr_guard() {
	[[ -z $1 && $BASH_VERSION != 3.* ]] || return 0
	[[ $- == *E* ]] && _dr_guarded=-E || _dr_guarded=+E
	builtin set -E
	builtin trap -- "$_dr_on_error" ERR
}

_dr_unguard() {
	[[ $(\builtin trap -p ERR) != *_dr_failure* ]] || builtin trap - ERR
	builtin set "$_dr_guarded"
	_dr_guarded= _dr_failure=
}

# After `exec > >(tee log)` a mark could overtake the output, so Deskrig is asked
# to answer once that has arrived.
_dr_flush() {
	_dr_redirected=
	[[ -t 1 && -t 9 ]] && return
	_dr_redirected=1
	{
		builtin printf '\033]133;F;@NONCE@\a' >/dev/tty
		builtin read -r -t 5 _dr_answer
	} <>"$_dr_dir/flushed"
}

# Deskrig masks the secrets among the variables. Without an rc file, it knows the first ones.
_dr_variables() {
	local name IFS=$'\n'
	if [[ -z ${_dr_no_rc-} ]]; then
		for name in $(\builtin compgen -e); do
			builtin printf '\033]133;V;@NONCE@;%s=%s\a' "$name" "${!name//[[:cntrl:]]/\\n}"
		done >/dev/tty
	fi
	_dr_reported=$PWD${DIRENV_DIFF-}${__MISE_DIFF-} _dr_no_rc=
}

# The first prompt hook ends a command that was typed or interrupted. It cannot see
# stderr, and takes that to be as it was.
_dr_first() {
	_dr_status=$?
	if [[ -z ${_dr_ended-} ]]; then
		if [[ -n ${_dr_redirected-} ]]; then _dr_review 1 9>&2; else _dr_review 1 9>&1; fi
		_dr_mark
	fi
	_dr_ended=
	return "$_dr_status"
}

# The last one marks the prompt that the person's own hooks have built.
_dr_last() {
	local status=$?
	local start='\[\033]133;A;@NONCE@\a\]' end='\[\033]133;B;@NONCE@\a\]' typed='\033]133;C;@NONCE@\a'
	# Hooks such as direnv's change the variables with the folder.
	[[ $PWD${DIRENV_DIFF-}${__MISE_DIFF-} == "${_dr_reported-}" ]] || _dr_variables
	if [[ ${PS1-} != "$start"*"$end" ]]; then
		PS1=${PS1-}
		PS1=${PS1//"$start"/}
		PS1=$start${PS1//"$end"/}$end
	fi
	[[ ${PS0-} == *"$typed"* ]] || PS0=${PS0-}$typed
	builtin export -n PS0 PS1 PROMPT_COMMAND
	return $status
}

_dr_install() {
	local first=$'{ _dr_first && \\:; } 2>/dev/null\n' last=$'\n{ _dr_last && \\:; } 2>/dev/null' own
	[[ -n "@HISTORY@" || ${HISTFILE-} == "$_dr_dir/history" ]] || builtin export HISTFILE=$_dr_dir/history
	[[ ${PROMPT_COMMAND[*]-} == "$first"*"$last" ]] && return
	builtin printf -v own '%s\n' "${PROMPT_COMMAND[@]-}"
	own=${own//"$first"/}
	builtin unset PROMPT_COMMAND
	PROMPT_COMMAND=$first${own//"$last"/}$last
}

# `local` fails for a variable that is read-only.
_dr_writable() { local PROMPT_COMMAND PS0 PS1 HISTFILE HISTCONTROL TMOUT; } 2>/dev/null

# Bash cannot make a variable writable again. So a fresh one, which reads no rc
# file, takes this one's place, and gets its state through a pipe.
_dr_restart() {
	[[ -z "@HISTORY@" ]] || builtin history -a
	builtin history -c
	builtin exec /usr/bin/env HISTFILE="$_dr_dir/history" PROMPT_COMMAND='IFS= read -r -d "" _dr_text <&8; exec 8<&-; eval "$_dr_text"' \
		"$BASH" --norc -i 8< <(_dr_state) 2>&0 9>&-
}

_dr_state() {
	builtin echo '{ unset PROMPT_COMMAND; shopt -s extglob; shopt -u expand_aliases; }'
	builtin compgen -v | while IFS= builtin read -r _dr_name; do
		case $_dr_name in
		BASH* | _ | _dr* | DIRSTACK | EPOCH* | EUID | FUNCNAME | GROUPS | HISTCMD | HISTFILE | LINENO | PIPESTATUS) ;;
		PPID | RANDOM | SECONDS | SHELLOPTS | SRANDOM | TMOUT | UID) ;;
		PROMPT_COMMAND) builtin printf 'printf -v PROMPT_COMMAND "%%s\\n"' && builtin printf ' %q' "${PROMPT_COMMAND[@]}" && builtin echo ;;
		PS0 | PS1 | HISTCONTROL) builtin printf '%s=%q\n' "$_dr_name" "${!_dr_name}" ;;
		*) builtin declare -p "$_dr_name" ;;
		esac
	done
	builtin declare -f
	builtin echo '{'
	[[ -z "@HISTORY@" ]] || builtin printf 'export -n HISTFILE=%q; history -r\n' "${HISTFILE-}"
	builtin complete -p
	builtin shopt -po noclobber noglob nounset physical pipefail vi
	builtin shopt -p
	[[ -z $_dr_aliases ]] || builtin echo "shopt $_dr_aliases expand_aliases"
	builtin alias -p
	builtin trap -p
	builtin printf '} 2>/dev/null\n\\builtin . %q; _dr_status=%q\n' "$_dr_dir/hooks.bash" "${_dr_status-0}"
	builtin echo '_dr_return; \builtin eval "$PROMPT_COMMAND"'
}

_dr_writable || _dr_restart
[[ -t 2 ]] || _dr_redirected=1
builtin printf '\033]133;I;@NONCE@\a' >/dev/tty

# In vi mode, a terminal's answer that no program read would pass for commands.
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] > 400)); then
	builtin bind -m vi-insert '"\e[": skip-csi-sequence' '"\e]": ""' '"\e\\": ""' 2>/dev/null
fi

HISTCONTROL=ignorespace:${HISTCONTROL-}
builtin unset TMOUT
_dr_install

@PAGERS@
{
	builtin set "$_dr_posix" posix
	builtin shopt "$_dr_aliases" expand_aliases
	_dr_aliases=
	[[ $_dr_options != *[avx]* ]] || builtin set "-${_dr_options//[^avx]/}"
} 2>/dev/null
