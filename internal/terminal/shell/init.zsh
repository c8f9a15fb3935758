if [[ -n $_dr_zdotdir ]]; then ZDOTDIR=$_dr_zdotdir; else \builtin unset ZDOTDIR; fi
\builtin unset _dr_zdotdir
if [[ -n "@PROFILE@" && -r ${ZDOTDIR:-$HOME}/.zprofile ]]; then
	\builtin source "${ZDOTDIR:-$HOME}/.zprofile"
fi
if [[ -n "@RC@" && -r ${ZDOTDIR:-$HOME}/.zshrc ]]; then
	\builtin source "${ZDOTDIR:-$HOME}/.zshrc"
fi
if [[ -n "@PROFILE@" && -r ${ZDOTDIR:-$HOME}/.zlogin ]]; then
	\builtin source "${ZDOTDIR:-$HOME}/.zlogin"
fi
@INCLUDE path.sh@
\builtin source @DIR@/hooks.zsh
