local status = obj.status
if status == nil then
  return {status = "Progressing", message = "the operator has not reported on it yet"}
end
if status.ownership == "disowned" or status.role == "removed" then
  return {status = "Progressing", message = "it is leaving the cluster"}
end
if status.role == "voter" and status.health == "healthy" then
  return {status = "Healthy", message = status.leader and "it leads" or "it follows"}
end

-- A member goes through these as it joins or restarts. Only its cluster can tell whether that takes too long.
local passing = {
  ["no-pod"] = true, stopping = true, starting = true, lagging = true, unreachable = true, ["no-quorum"] = true,
}
if status.problem == nil or passing[status.problem] then
  return {status = "Progressing", message = status.problem or status.role}
end
return {status = "Degraded", message = status.problem}
