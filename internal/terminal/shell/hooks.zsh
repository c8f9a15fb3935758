# The person's aliases and options must not change how this file is read.
_dr_options=()
for _dr_name in aliases allexport ignorebraces shglob verbose xtrace; do
	if [[ -o $_dr_name ]]; then _dr_options+=($_dr_name); fi
done
\builtin unsetopt errexit "${_dr_options[@]}"

# Deskrig types only `\eval "$_dr"`. "&& :" carries a status past `set -e`.
_dr_dir=@DIR@
_dr='{ _dr_begin && \:; } 9>&2 2>/dev/null; \builtin eval "$_dr_text"; { _dr_end && \:; } 9>&2 2>/dev/null'

_dr_begin() {
	_dr_status=${_dr_failure:-$?} _dr_failure=
	builtin emulate -L zsh
	_dr_text=$(<$_dr_dir/command)
	_dr_flush
	builtin print -n '\e]133;R;@NONCE@\a' >/dev/tty
	return _dr_status
}

# A hook that changes options has no `emulate -L`, which would undo that.
_dr_end() {
	_dr_status=${_dr_failure:-$?} _dr_failure=
	builtin unsetopt errexit
	[[ -s $_dr_dir/defines ]] && _dr_mark stale || _dr_mark
	_dr_ended=1 _dr_text=
	_dr_install
	return _dr_status
}

# Under `set -e` a failure ends the command rather than the shell, unless the
# person has a trap of their own. An error in an expansion leads back to the prompt.
builtin trap >|"$_dr_dir/traps"
if [[ $(<"$_dr_dir/traps") != *ERR* ]]; then
	builtin trap '{ _dr_status=$?; if [[ -o errexit && $ZSH_SUBSHELL == 0 ]]; then
		_dr_failure=$_dr_status; \builtin unsetopt errexit; \: ${_dr_abort?}; fi; } 2>/dev/null' ZERR
fi

_dr_mark() {
	builtin emulate -L zsh
	_dr_flush
	if [[ -n $1 ]]; then
		{
			builtin printf 'alias %s\0%s\0' "${(@kv)aliases}" "${(@kv)galiases}"
			builtin printf 'function %s\0%s\0' "${(@kv)functions}"
		} >|$_dr_dir/definitions
	fi
	_dr_variables $1
	builtin printf '\e]133;D;@NONCE@;%s;%s\a' $_dr_status "${PWD//[[:cntrl:]]/?}" >/dev/tty
	return 0
}

# After `exec > >(tee log)` a mark could overtake the output, so Deskrig is asked
# to answer once that has arrived. Descriptor 9 is the command's stderr.
_dr_flush() {
	[[ -t 1 && -t 9 ]] && return
	{
		builtin print -n '\e]133;F;@NONCE@\a' >/dev/tty
		builtin read -r -t 5 _dr_answer
	} <>$_dr_dir/flushed
}

# Deskrig masks the secrets among the variables. Hooks such as direnv's change
# those with the folder.
_dr_variables() {
	local _dr_name _dr_state=$PWD$DIRENV_DIFF$__MISE_DIFF
	[[ -z $1 && $_dr_state == "$_dr_reported" ]] && return
	_dr_reported=$_dr_state
	for _dr_name in ${(k)parameters[(R)scalar*export*]}; do
		builtin printf '\e]133;V;@NONCE@;%s=%s\a' $_dr_name "${${(P)_dr_name}//[[:cntrl:]]/\n}"
	done >/dev/tty
}

# The first prompt hook ends a command that was typed or interrupted.
_dr_first() {
	_dr_status=${_dr_failure:-$?}
	builtin unsetopt errexit
	[[ -n ${_dr_ended-} ]] || { _dr_mark stale; } 9>&2 2>/dev/null
	_dr_ended=
}

# The last one marks the prompt that the person's own hooks have built.
_dr_last() {
	builtin emulate -L zsh
	local start=$'%{\e]133;A;@NONCE@\a%}' end=$'%{\e]133;B;@NONCE@\a%}'
	_dr_variables 2>/dev/null
	_dr_install
	[[ $PS1 == "$start"*"$end" ]] && return
	# PS1 cannot be made writable again, but it has other names.
	local name=PS1
	[[ ${(t)PS1} == *readonly* ]] && name=prompt
	: ${(P)name::=$start${${PS1//"$start"/}//"$end"/}$end}
}

_dr_typed() {
	[[ $1 == *'"$_dr"' ]] || _dr_failure=
	builtin print -n '\e]133;C;@NONCE@\a' >/dev/tty
}

_dr_install() {
	builtin emulate -L zsh
	builtin typeset -g +r HISTFILE TMOUT
	builtin typeset -ga +r precmd_functions preexec_functions
	builtin unset TMOUT
	[[ -n "@HISTORY@" ]] || builtin unset HISTFILE
	precmd_functions=(_dr_first ${precmd_functions:#_dr_(first|last)} _dr_last)
	preexec_functions=(${preexec_functions:#_dr_typed} _dr_typed)
	# zsh calls a function named precmd before the list, so it joins the list.
	if (($+functions[precmd])); then
		functions[_dr_precmd]=$functions[precmd]
		builtin unfunction precmd
		precmd_functions=(_dr_first _dr_precmd ${precmd_functions:#_dr_(first|precmd)})
	fi
}

# In vi mode, a terminal's answer that no program read would pass for commands.
_dr_skip() {
	builtin emulate -L zsh
	local key
	while [[ $KEYS == *'[' && $key != [@-~] ]] && builtin read -k -t 0.1 key; do :; done
}

_dr_trigger() {
	BUFFER=' \eval "$_dr"' POSTDISPLAY=
	builtin zle .accept-line
}
if [[ -o zle ]]; then
	builtin zle -N _dr_trigger
	for _dr_name in emacs viins vicmd main; do builtin bindkey -M $_dr_name '\e[133~' _dr_trigger; done
	builtin zle -N _dr_skip
	builtin bindkey -M viins '\e[' _dr_skip '\e]' _dr_skip '\e\\' _dr_skip
fi

_dr_install

@PAGERS@
# The partial-line mark is drawn before any hook runs, and would count as output.
builtin setopt hist_ignore_space no_prompt_sp "${_dr_options[@]}"
