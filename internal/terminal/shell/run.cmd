@echo off
rem Deskrig types only `call "%_dr%"`. Builtins that succeed leave the last
rem error level standing, so it is cleared first.
if "@LATE_PAINT@"=="1" call "%~dp0paint.cmd"
<nul set /p "=@ESC@]133;R;@NONCE@@ESC@\"
call "%~dp0clear.cmd"
call "%~dp0command.cmd"
@echo off
set "_dr_code=%errorlevel%"
if "@LATE_PAINT@"=="1" call "%~dp0paint.cmd"
<nul set /p "=@ESC@]133;D;@NONCE@;%_dr_code%;%cd%@ESC@\"
echo on
