<Catch2TestRun name="t"><TestCase name="a"><Section name="s">
<BenchmarkResults name="b" samples="9" iterations="2"><mean value="5"/><standardDeviation value="1"/></BenchmarkResults>
</Section><OverallResult success="true"/></TestCase><OverallResults successes="1"/></Catch2TestRun>
