"""Salt's exception classes."""


class SaltException(Exception):
    def __init__(self, message: object = "") -> None:
        super().__init__(message)
        self.message = self.strerror = message


class CommandExecutionError(SaltException):
    """An execution function failed. The job gets the message and no traceback."""

    def __init__(self, message: object = "", info: object = None) -> None:
        self.error = self.strerror_without_changes = message
        self.info = info
        super().__init__(f"{message} Additional info follows:\n\n{info}" if info else message)


class SaltInvocationError(SaltException, TypeError):
    """A function was given arguments that it cannot use."""


class ArgumentValueError(CommandExecutionError):
    pass


class CheckError(CommandExecutionError):
    pass


class AuthenticationError(SaltException):
    pass


class AuthorizationError(SaltException):
    pass


class CommandNotFoundError(SaltException):
    pass


class EauthAuthenticationError(SaltException):
    pass


class LoaderError(SaltException):
    pass


class MinionError(SaltException):
    pass


class NotImplemented(SaltException):
    pass


class PublishError(SaltException):
    pass


class SaltCacheError(SaltException):
    pass


class SaltClientError(SaltException):
    pass


class SaltConfigurationError(SaltException):
    pass


class SaltDaemonNotRunning(SaltException):
    pass


class SaltMasterError(SaltException):
    pass


class SaltNoMinionsFound(SaltException):
    pass


class SaltRenderError(SaltException):
    pass


class SaltReqTimeoutError(SaltException):
    pass


class SaltRunnerError(SaltException):
    pass


class SaltWheelError(SaltException):
    pass


class TimedProcTimeoutError(SaltException):
    pass


class TimeoutError(SaltException):
    pass


class TokenAuthenticationError(SaltException):
    pass
