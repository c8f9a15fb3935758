_dr_path=${PATH-}
if [ -n "${_dr_env-}" ]; then ENV=$_dr_env; else unset ENV; fi
unset _dr_env _dr_init

# The hooks must be able to set these three, and sh cannot undo `readonly`.
_dr_readonly() {
	for _dr_word; do
		case $_dr_word in
		PS1 | HISTFILE | TMOUT) ;;
		PS1=* | HISTFILE=* | TMOUT=*) eval "${_dr_word%%=*}=\${_dr_word#*=}" ;;
		*) readonly "$_dr_word" ;;
		esac
	done
}
alias readonly=_dr_readonly

# sh expands the parameters in ENV, as in ENV='$HOME/.shrc'.
_dr_file=${ENV-}
case $_dr_file in *'$'*) [ -r "$_dr_file" ] || eval "_dr_file=\"$ENV\"" ;; esac
if [ -n "@RC@" ] && [ -r "$_dr_file" ]; then
	. "$_dr_file"
fi
@INCLUDE path.sh@
\. @DIR@/hooks.sh
