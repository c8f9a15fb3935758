@echo off
rem An older console passes a mark on at once, and text with its next frame. cmd has
rem no short sleep, so this watches the clock change four times, which is 30 ms or more.
rem The count of rounds is for a clock that shows no hundredths, as Wine's.
setlocal enabledelayedexpansion
set "seen=!time!"
set ticks=0
set rounds=0
:again
if not "!time!"=="!seen!" (
set "seen=!time!"
set /a ticks+=1
)
set /a rounds+=1
if !ticks! lss 4 if !rounds! lss 400 goto again
