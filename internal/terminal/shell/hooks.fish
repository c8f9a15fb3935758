# Deskrig types only `eval "$_dr"`.
set -g _dr_dir @DIR@
set -g _dr '_dr_begin; eval $_dr_text; _dr_end'
test -n '@HISTORY@'; or set -g fish_history ''
set -g fish_greeting ''

function _dr_begin
    set -l code $status
    read --global --null _dr_text <$_dr_dir/command
    # Some commands, such as "job &", set no status and would report the last one's.
    string match -q '*status*' -- $_dr_text; or set code 0
    printf '\e]133;R;@NONCE@\a' >/dev/tty
    return $code
end

function _dr_end
    set -l code $status
    test -s $_dr_dir/defines; and _dr_define
    _dr_mark $code
    set -g _dr_ended 1
    return $code
end

# fish's own functions, such as ls and cd, do what their names say.
function _dr_define
    for name in (functions --all --names)
        string match -q -- '_*' $name; and continue
        string match -q -r -- "^(embedded:|\Q$__fish_data_dir\E/)" (functions --details $name); and continue
        printf 'function %s\0%s\0' $name (functions --no-details $name | string collect)
    end >$_dr_dir/definitions 2>/dev/null
    set -g _dr_reported ''
end

# Deskrig masks the secrets among the variables. Hooks such as direnv's change
# those with the folder.
function _dr_variables
    test "$_dr_reported" = "$PWD$DIRENV_DIFF$__MISE_DIFF"; and return
    set -g _dr_reported "$PWD$DIRENV_DIFF$__MISE_DIFF"
    for _dr_name in (set --names --export)
        printf '\e]133;V;@NONCE@;%s=%s\a' $_dr_name (string split \n -- "$$_dr_name" | string replace -ar '[[:cntrl:]]' '' | string join '\n')
    end >/dev/tty
end

function _dr_mark
    _dr_variables
    printf '\e]133;D;@NONCE@;%s;%s\a' $argv[1] (string replace -ar '[[:cntrl:]]' '?' -- $PWD) >/dev/tty
end

function _dr_typed --on-event fish_preexec
    # In vi's normal mode the space that keeps this line out of the history is a motion.
    if test -n '@HISTORY@' -a "$argv[1]" = 'eval "$_dr"'
        builtin history delete --exact --case-sensitive -- $argv[1]
    end
    set -g _dr_ended ''
    set -g _dr_text ''
    printf '\e]133;C;@NONCE@\a' >/dev/tty
end

# This ends a command that was typed or interrupted, before fish marks a partial line.
function _dr_after --on-event fish_postexec
    set -l code $status
    if test -z "$_dr_ended"
        # Within eval, exit only skips the rest of the line, as a signal does.
        if test $code -lt 128; and string match -qr '\bexit\b' -- $_dr_text
            exec sh -c "exit $code"
        end
        _dr_define
        _dr_mark $code
    end
end

function _dr_prompt --on-event fish_prompt
    set -l code $status
    if not set -q _dr_ended
        set -g _dr_ended 1
        _dr_define
    end
    _dr_mark $code
    if not functions fish_prompt | string match -q '*_dr_own_prompt*'
        functions --erase _dr_own_prompt
        functions --copy fish_prompt _dr_own_prompt 2>/dev/null; or function _dr_own_prompt; end
        function fish_prompt
            printf '\e]133;A;@NONCE@\a%s\e]133;B;@NONCE@\a' (_dr_own_prompt | string collect)
        end
    end
end

# config.fish has put the person's folders first once more. What the caller had
# before those, such as a venv, goes back in front.
if set -l at (contains --index -- $PATH[1] (string split : -- $_dr_path)); and test $at -gt 1
    set -l own (string split : -- $_dr_path)
    set --erase own[$at..-1]
    contains /usr/bin $own; or contains /bin $own; or not contains -- $own[1] $PATH; or set PATH $own $PATH
end
set --erase _dr_path

# In vi mode, a terminal's answer that no program read passes for commands.
# fish 4 knows the answers, and names its keys otherwise.
if string match -q '3.*' $version
    for _dr_mode in default insert visual replace replace_one
        bind -M $_dr_mode \e\[133~ 'commandline ""; test $fish_bind_mode = default; or set fish_bind_mode insert'
    end
end

@PAGERS@
