@echo off
rem What ./run does, for Windows: `run demo` and `run test`. The tests are the quick ones.
setlocal
cd /d "%~dp0"
if not "%1"=="demo" if not "%1"=="test" (echo usage: run demo ^| run test & exit /b 2)
if not exist .venv py -3 -m venv .venv || exit /b 1
if "%1"=="test" (set WANTED=.[dev,langchain,llamaindex,research]) else (set WANTED=.)
.venv\Scripts\python -m pip install --quiet --prefer-binary --editable "%WANTED%" || exit /b 1
.venv\Scripts\python -c "import en_core_web_sm" 2>nul || .venv\Scripts\python -m spacy download en_core_web_sm
if "%1"=="test" goto test
set GRAPHSVC_LLM_URL=
set GRAPHSVC_LLM_MODEL=
set STORE=--store graphsvc-data --collection demo
.venv\Scripts\graphsvc index examples\corpus %STORE% || exit /b 1
.venv\Scripts\graphsvc ask "In which town did the designer of the Grey Petrel grow up?" -k 2 %STORE% || exit /b 1
.venv\Scripts\graphsvc ask "Who designed the Silver Gannet?" -k 1 %STORE%
exit /b

:test
.venv\Scripts\pytest -m "not slow"
